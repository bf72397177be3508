// Saves objects as a list of numbers, or restores them. One function of each class serves for both,
// so the two cannot disagree.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace bayesmlp {

class Archive {
 public:
  // It restores from any `cells`, and saves if there are none.
  explicit Archive(std::vector<double> cells = {})
      : restores_(!cells.empty()), cells_(std::move(cells)) {}

  bool restores() const { return restores_; }
  std::vector<double> release() { return std::move(cells_); }

  // Takes numbers that a double holds exactly, and vectors of them.
  template <class... Value>
  void operator()(Value&... values) {
    (exchange(values), ...);
  }

 private:
  template <class Number>
  void exchange(Number& number) {
    if (restores_) {
      number = static_cast<Number>(cells_.at(next_++));
    } else {
      cells_.push_back(static_cast<double>(number));
    }
  }

  template <class Element>
  void exchange(std::vector<Element>& elements) {
    std::size_t size = elements.size();
    exchange(size);
    elements.resize(size);
    for (Element& element : elements) exchange(element);
  }

  const bool restores_;
  std::vector<double> cells_;
  std::size_t next_ = 0;
};

}  // namespace bayesmlp
