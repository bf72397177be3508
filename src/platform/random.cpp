#include "platform/random.h"

#include <algorithm>
#include <limits>

#include "platform/boost_random.h"

namespace bayesmlp {

Random::Random(const std::uint32_t seed, const std::uint32_t task, const std::uint32_t stage) {
  std::seed_seq sequence{seed, task, stage};
  generator_.seed(sequence);
}

double Random::uniform() { return boost::random::uniform_01<double>()(generator_); }

double Random::normal() { return boost::random::normal_distribution<double>()(generator_); }

double Random::gamma(const double shape, const double rate) {
  const double draw = boost::random::gamma_distribution<double>(shape)(generator_) / rate;
  return std::max(draw, std::numeric_limits<double>::min());
}

}  // namespace bayesmlp
