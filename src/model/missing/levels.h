// Lets a factor be looked up although some rows lack it.
#pragma once

#include "model/problem.h"

namespace bayesmlp {

// Sets the data's factors, which leave out the `changing` columns, and the missing values' levels.
// If some imputation is no level of its factor, they leave out every column that has a missing
// value.
void find_factors_with_missing(const std::vector<int>& changing, Problem& problem);

}  // namespace bayesmlp
