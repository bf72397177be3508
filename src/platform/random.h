// Random streams that depend only on a seed and a task's identity, never on the thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <random>

namespace bayesmlp {

class Random {
 public:
  // `stage` separates the streams of a task that is resumed.
  Random(const std::uint32_t seed, const std::uint32_t task, const std::uint32_t stage = 0) {
    std::seed_seq sequence{seed, task, stage};
    generator_.seed(sequence);
  }

  double uniform() { return std::uniform_real_distribution<double>()(generator_); }
  double normal() { return normal_(generator_); }

  // Never exactly zero, so that its logarithm exists.
  double gamma(const double shape, const double rate) {
    const double draw = std::gamma_distribution<double>(shape)(generator_) / rate;
    return std::max(draw, std::numeric_limits<double>::min());
  }

 private:
  std::mt19937_64 generator_;
  std::normal_distribution<double> normal_;
};

}  // namespace bayesmlp
