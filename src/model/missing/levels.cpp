#include "model/missing/levels.h"

#include <cmath>
#include <map>

namespace bayesmlp {
namespace {

// A level is known by the sum of its columns' excesses over the base, times these.
double signature_weight(const int column) { return std::sqrt(2.0 + column) + 1 / (2.0 + column); }
constexpr double kSignatureTolerance = 1e-8;

bool match_levels(const Factor& factor, const int number, MissingInputs& missing_inputs) {
  Vector signatures(factor.levels);
  for (const Factor::Entry& entry : factor.entries) {
    signatures[entry.level] += entry.excess * signature_weight(entry.column);
  }
  std::map<double, int> levels;
  for (int level = 0; level < factor.levels; ++level) levels[signatures[level]] = level;

  std::map<int, Vector> by_row;
  std::map<int, int> columns;
  const std::size_t cells = missing_inputs.rows.size();
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const int column = missing_inputs.columns[cell] - factor.first;
    if (column < 0 || column >= factor.columns()) continue;
    ++columns[missing_inputs.rows[cell]];
    Vector& sums =
        by_row.try_emplace(missing_inputs.rows[cell], missing_inputs.count).first->second;
    for (int k = 0; k < missing_inputs.count; ++k) {
      sums[k] += (missing_inputs.values[k * cells + cell] - factor.base[column]) *
                 signature_weight(column);
    }
  }
  for (const auto& [row, sums] : by_row) {
    if (columns[row] != factor.columns()) return false;
    MissingLevel missing{number, row, {}};
    for (const double sum : sums) {
      const auto found = levels.lower_bound(sum - kSignatureTolerance);
      if (found == levels.end() || found->first > sum + kSignatureTolerance) return false;
      missing.levels.push_back(found->second);
    }
    missing_inputs.levels.push_back(std::move(missing));
  }
  return true;
}

}  // namespace

void find_factors_with_missing(const std::vector<int>& changing, Problem& problem) {
  Data& data = problem.data;
  data.factors = find_factors(data.x, data.rows, problem.architecture.inputs(), changing);
  for (std::size_t f = 0; data.factors != nullptr && f < data.factors->size(); ++f) {
    if (match_levels((*data.factors)[f], static_cast<int>(f), problem.missing_inputs)) continue;
    problem.missing_inputs.levels.clear();
    data.factors = find_factors(data.x, data.rows, problem.architecture.inputs(),
                                problem.missing_inputs.columns);
    return;
  }
}

}  // namespace bayesmlp
