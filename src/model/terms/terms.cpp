#include <algorithm>
#include <map>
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

Terms Terms::linked(const TriangularMap& map, const Vector& coefficients) const {
  Terms terms = *this;
  terms.links_of_.resize(size());
  for (const Link& link : map.links) terms.links_of_[size() + link.parameter].push_back(link);
  terms.map_ = map;
  terms.coefficients_ = coefficients;
  return terms;
}

const double* Terms::acting(const double* const parameters, std::vector<double>& own) const {
  if (map_.links.empty()) return parameters;
  own.assign(parameters, parameters + size());
  map_.from_innovations(coefficients_, own.data() + size());
  return own.data();
}

void Terms::add(const ConstView& x, const double* const parameters, const View& outputs) const {
  std::vector<double> own;
  const double* const values = acting(parameters, own);
  for_each([&](const Term& term, const int first) { term.add(x, values + first, outputs); });
}

void Terms::add_by_parameters(const ConstView& x, const double* const parameters,
                              const View& outputs) const {
  std::vector<double> own;
  const double* const values = acting(parameters, own);
  for_each([&](const Term& term, const int first) {
    if (term.shape.size > 0) term.add(x, values + first, outputs);
  });
}

void Terms::add_gradient(const ConstView& x, const View& deltas, double* const gradient) const {
  std::vector<double> own(map_.links.empty() ? 0 : size());
  double* const sums = map_.links.empty() ? gradient : own.data();
  for_each([&](const Term& term, const int first) { term.add_gradient(x, deltas, sums + first); });
  map_.carry_back(coefficients_, own.data() + own.size());
  for (std::size_t j = 0; j < own.size(); ++j) gradient[j] += own[j];
}

void Terms::visit_sources(const int row, const int output, const int parameter, const double value,
                          const Term::Derivative& visit) const {
  // Each link leads to an earlier parameter, so the latest is complete when it is reached.
  std::map<int, double, std::greater<>> values{{parameter, value}};
  for (const auto& [j, own] : values) {
    visit(row, output, j, own);
    for (const Link& link : links_of_[j]) {
      values[size() + link.source] += coefficients_[link.coefficient] * own;
    }
  }
}

void Terms::for_each_derivative(const ConstView& x, const Term::Derivative& visit) const {
  for_each([&](const Term& term, const int first) {
    term.for_each_derivative(x, [&](const int row, const int k, const int j, const double value) {
      if (map_.links.empty() || links_of_[first + j].empty()) {
        return visit(row, k, first + j, value);
      }
      visit_sources(row, k, first + j, value, visit);
    });
  });
}

}  // namespace bayesmlp
