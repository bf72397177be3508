// What the sampler knows of the inputs that are missing.
#pragma once

#include <vector>

namespace bayesmlp {

// The groups of one grouping term that lack an input in all their rows. Each is a unit, with
// imputations of its own, which add to those of its rows.
struct SharedImputations {
  std::vector<int> units;       // by row, or -1
  const double* values;         // cells x count
  std::vector<int> intercepts;  // its units x outputs: their places among the weights
};

// Each row with missing inputs has `count` equally likely imputations, of which one is true.
struct MissingInputs {
  std::vector<int> rows;  // of each missing cell
  std::vector<int> columns;
  const double* values = nullptr;  // cells x count
  int count = 0;
  const double* trials = nullptr;  // by row: how many of its observations share an imputation
  std::vector<SharedImputations> shared = {};
  int units = 0;
};

}  // namespace bayesmlp
