// The core's peak arithmetic: independent multiply-adds on its widest vectors, all in registers.
#include <Rcpp.h>

// Returns the operations done, and a result that keeps the compiler from skipping them.
// [[Rcpp::export]]
Rcpp::NumericVector multiply_add(const int rounds) {
  using Doubles = double __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
  constexpr int kChains = 12;
  Doubles chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = Doubles{} + 1.0 * i;
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Doubles& chain : chains) chain = chain * 0.999 + 0.5;
  }
  Doubles total{};
  for (const Doubles& chain : chains) total += chain;
  return {2.0 * rounds * sizeof chains / sizeof(double), total[0]};
}
