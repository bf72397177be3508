// Shapley values of a model's terms, by sampled orders (Strumbelj and Kononenko 2014).
#pragma once

#include "model/engine.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

// A walk goes from its start to the rows that are explained, one term at a time. Each step has its
// term's columns, and the first has none.
struct Walk {
  const double* start;
  std::vector<const std::vector<int>*> steps;
};

// Writes the outputs after each step, as (rows x steps) x outputs, without any skip connections.
// The first columns of `x` are the network's inputs.
void walk_outputs(const Architecture& architecture, const double* weights, const ConstView& x,
                  const Walk& walk, const View& out);

// Adds what the columns bring by their `direct` weights, which are columns x outputs.
inline void add_direct(const ConstView& direct, const ConstView& x, const Walk& walk,
                       const View& out) {
  for (int k = 0; k < out.columns; ++k) {
    double at_start = 0;
    for (int j = 0; j < x.columns; ++j) at_start += direct(j, k) * walk.start[j];
    Vector sums(x.rows, at_start);
    for (std::size_t step = 0; step < walk.steps.size(); ++step) {
      for (const int j : *walk.steps[step]) {
        for (int row = 0; row < x.rows && direct(j, k) != 0; ++row) {
          sums[row] += direct(j, k) * (x(row, j) - walk.start[j]);
        }
      }
      add_scaled(1, sums.data(), out.column(k) + step * x.rows, x.rows);
    }
  }
}

}  // namespace bayesmlp
