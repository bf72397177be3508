// Finds the columns that code a factor of many levels, so that a layer can look each row's level up
// and need not multiply them all.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace bayesmlp {

// Adjacent columns, whose rows are few patterns. Each is a common base but for a few entries, which
// holds however indicators have been centred, scaled or made symmetric.
struct Factor {
  struct Entry {
    int level;
    int column;  // from `first`
    double excess;
  };

  int first = 0;
  int levels = 1;
  std::vector<int> level_of;  // by row
  std::vector<double> base;   // by column
  std::vector<Entry> entries;

  int columns() const { return static_cast<int>(base.size()); }
};

// `x` is column-major. The `changing` columns are left out. Null if there are none worth the while.
std::shared_ptr<const std::vector<Factor>> find_factors(const double* x, int rows, int columns,
                                                        const std::vector<int>& changing = {});

}  // namespace bayesmlp
