#include <algorithm>
#include <stdexcept>

#include "model/terms/group_effects.h"
#include "model/terms/linear.h"
#include "model/terms/offset.h"

namespace bayesmlp {
namespace {

// The registry of terms.
std::shared_ptr<const Term> make_term(const std::string& kind, const TermShape& shape) {
  if (kind == "offset") return std::make_shared<Offset>(shape);
  if (kind == "linear") return std::make_shared<Linear>(shape);
  if (kind == "groups") return std::make_shared<GroupEffects>(shape);
  throw std::invalid_argument("Unknown term: " + kind);
}

}  // namespace

void Terms::append(const std::string& kind, const TermShape& shape, const ConstView& x) {
  terms_.push_back(make_term(kind, shape));
  const auto is_column = [&](const int column) { return column >= 0 && column < x.columns; };
  if (!std::all_of(shape.columns.begin(), shape.columns.end(), is_column) ||
      !terms_.back()->fits(x)) {
    throw std::invalid_argument("A term does not fit its columns.");
  }
  for (const int column : shape.columns) columns_ = std::max(columns_, column + 1);
  precisions_.insert(precisions_.end(), shape.size, shape.precision);
}

int Terms::count_with_parameters() const {
  return static_cast<int>(std::count_if(terms_.begin(), terms_.end(),
                                        [](const auto& term) { return term->shape.size > 0; }));
}

bool Terms::allows_samples() const {
  return std::all_of(terms_.begin(), terms_.end(),
                     [](const auto& term) { return term->allows_samples(); });
}

template <class Visit>
void Terms::for_each(const Visit& visit) const {
  int first = 0;
  for (const auto& term : terms_) {
    visit(*term, first);
    first += term->shape.size;
  }
}

void Terms::add(const ConstView& x, const double* const parameters, const View& outputs) const {
  for_each([&](const Term& term, const int first) { term.add(x, parameters + first, outputs); });
}

void Terms::add_by_parameters(const ConstView& x, const double* const parameters,
                              const View& outputs) const {
  for_each([&](const Term& term, const int first) {
    if (term.shape.size > 0) term.add(x, parameters + first, outputs);
  });
}

void Terms::add_gradient(const ConstView& x, const View& deltas, double* const gradient) const {
  for_each(
      [&](const Term& term, const int first) { term.add_gradient(x, deltas, gradient + first); });
}

void Terms::for_each_derivative(const ConstView& x, const Term::Derivative& visit) const {
  for_each([&](const Term& term, const int first) {
    term.for_each_derivative(x, [&](const int row, const int k, const int j, const double value) {
      visit(row, k, first + j, value);
    });
  });
}

}  // namespace bayesmlp
