// Random streams that depend only on a seed and a task's identity, never on the thread.
#pragma once

#include <cstdint>
#include <random>

#include "platform/archive.h"

namespace bayesmlp {

// The standard fixes the generator's algorithm but not the distributions', so those are Boost's.
class Random {
 public:
  // `stage` separates the streams of a task that is resumed.
  Random(std::uint32_t seed, std::uint32_t task, std::uint32_t stage = 0);

  double uniform();
  double normal();
  std::uint64_t bits() { return generator_(); }

  // Never exactly zero, so that its logarithm exists.
  double gamma(double shape, double rate);

  void keep(Archive& archive);

 private:
  std::mt19937_64 generator_;
};

}  // namespace bayesmlp
