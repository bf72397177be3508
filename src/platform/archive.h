// Saves objects as named vectors of numbers, or restores them. One function of each class serves
// for both, so the two cannot disagree.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace bayesmlp {

using NamedVectors = std::map<std::string, std::vector<double>>;

// It takes numbers that a double holds exactly. A value that has no entry is left as it is.
class Archive {
 public:
  // It restores from any `entries`, and saves if there are none.
  explicit Archive(NamedVectors entries = {})
      : restores_(!entries.empty()), entries_(std::move(entries)) {}

  bool restores() const { return restores_; }
  NamedVectors release() { return std::move(entries_); }

  template <class Number>
  void operator()(const std::string& name, Number& number) {
    std::vector<Number> one{number};
    (*this)(name, one);
    number = one.front();
  }

  template <class Number>
  void operator()(const std::string& name, std::vector<Number>& numbers) {
    const std::size_t size = numbers.size();
    any_length(name, numbers);
    if (numbers.size() != size) throw std::runtime_error("The saved " + name + " do not fit.");
  }

  template <class Number>
  void any_length(const std::string& name, std::vector<Number>& numbers) {
    if (!restores_) {
      entries_[name].assign(numbers.begin(), numbers.end());
    } else if (const auto entry = entries_.find(name); entry != entries_.end()) {
      numbers.assign(entry->second.begin(), entry->second.end());
    }
  }

 private:
  const bool restores_;
  NamedVectors entries_;
};

}  // namespace bayesmlp
