#include "model/factors.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace bayesmlp {
namespace {

// A lookup costs about as much as a dozen columns, and its table as much as a hundred rows.
constexpr int kFewestColumns = 16;
constexpr int kFewestRows = 128;

// At a column's own level, at the level that has no column, and elsewhere.
constexpr int kMostValues = 3;

// A column's distinct values, and which of them each row has.
struct Coding {
  std::vector<double> values;
  std::vector<int> codes;
};

// False if there are too many values. Those that differ only by rounding are the same.
bool find_coding(const double* const column, const int rows, Coding& coding) {
  double largest = 0;
  for (int row = 0; row < rows; ++row) largest = std::max(largest, std::abs(column[row]));
  coding.values.clear();
  coding.codes.resize(rows);
  for (int row = 0; row < rows; ++row) {
    const auto same = std::find_if(
        coding.values.begin(), coding.values.end(),
        [&](const double value) { return std::abs(value - column[row]) <= 1e-13 * largest; });
    coding.codes[row] = static_cast<int>(same - coding.values.begin());
    if (same != coding.values.end()) continue;
    if (coding.values.size() == kMostValues || !std::isfinite(column[row])) return false;
    coding.values.push_back(column[row]);
  }
  return true;
}

// Splits the levels by one more column. False, with no change, if it belongs to another variable.
bool extend(const Coding& coding, Factor& factor) {
  std::vector<int> numbers(static_cast<std::size_t>(factor.levels) * kMostValues, -1);
  std::vector<int> level_of(factor.level_of.size());
  int levels = 0;
  for (std::size_t row = 0; row < level_of.size(); ++row) {
    int& number = numbers[factor.level_of[row] * kMostValues + coding.codes[row]];
    if (number < 0) number = levels++;
    level_of[row] = number;
  }
  if (levels >= factor.levels + kMostValues) return false;
  factor.levels = levels;
  factor.level_of.swap(level_of);
  factor.base.push_back(0);
  return true;
}

// Sets the base and the entries. False if the entries are too many to save work.
bool tabulate(const double* const x, Factor& factor) {
  const std::size_t rows = factor.level_of.size();
  std::vector<std::size_t> examples(factor.levels);
  for (std::size_t row = 0; row < rows; ++row) examples[factor.level_of[row]] = row;
  std::vector<double> by_level(factor.levels);
  Coding coding;
  for (int j = 0; j < factor.columns(); ++j) {
    for (int level = 0; level < factor.levels; ++level) {
      by_level[level] = x[(factor.first + j) * rows + examples[level]];
    }
    if (!find_coding(by_level.data(), factor.levels, coding)) return false;
    std::array<int, kMostValues> counts{};
    for (const int code : coding.codes) ++counts[code];
    const auto commonest = std::max_element(counts.begin(), counts.end()) - counts.begin();
    factor.base[j] = coding.values[commonest];
    for (int level = 0; level < factor.levels; ++level) {
      if (coding.codes[level] == commonest) continue;
      factor.entries.push_back({level, j, by_level[level] - factor.base[j]});
    }
    if (factor.entries.size() > factor.base.size() * kMostValues) return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<const std::vector<Factor>> find_factors(const double* const x, const int rows,
                                                        const int columns,
                                                        const std::vector<int>& changing) {
  if (rows < kFewestRows || columns < kFewestColumns) return nullptr;
  std::vector<bool> fixed(columns, true);
  for (const int j : changing) {
    if (j < columns) fixed[j] = false;
  }
  std::vector<Factor> factors;
  Coding coding;
  const auto is_coded = [&](const int j) {
    return j < columns && fixed[j] &&
           find_coding(x + static_cast<std::ptrdiff_t>(j) * rows, rows, coding);
  };
  for (int first = 0; first < columns;) {
    Factor factor{first, 1, std::vector<int>(rows), {}, {}};
    while (is_coded(first + factor.columns()) && extend(coding, factor)) {
    }
    first += std::max(factor.columns(), 1);
    if (factor.columns() >= kFewestColumns && tabulate(x, factor)) {
      factors.push_back(std::move(factor));
    }
  }
  return factors.empty() ? nullptr : std::make_shared<std::vector<Factor>>(std::move(factors));
}

}  // namespace bayesmlp
