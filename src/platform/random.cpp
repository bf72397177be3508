#include "platform/random.h"

#include <algorithm>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <limits>
#include <sstream>

namespace bayesmlp {

Random::Random(const std::uint32_t seed, const std::uint32_t task, const std::uint32_t stage) {
  std::seed_seq sequence{seed, task, stage};
  generator_.seed(sequence);
}

double Random::uniform() { return boost::random::uniform_01<double>()(generator_); }

double Random::normal() { return boost::random::normal_distribution<double>()(generator_); }

double Random::gamma(const double shape, const double rate) {
  // The default prior draws this shape for nearly every weight, and this sum is far quicker.
  const double draw = shape == 1.5 ? boost::random::exponential_distribution<double>()(generator_)
                                   : boost::random::gamma_distribution<double>(shape)(generator_);
  const double half = shape == 1.5 ? std::pow(normal(), 2) / 2 : 0;
  return std::max((draw + half) / rate, std::numeric_limits<double>::min());
}

// The standard gives the generator's state only as text.
void Random::keep(Archive& archive) {
  std::ostringstream written;
  written.imbue(std::locale::classic());
  written << generator_;
  const std::string text = written.str();
  std::vector<char> characters(text.begin(), text.end());
  archive.any_length("random_stream", characters);
  std::istringstream read(std::string(characters.begin(), characters.end()));
  read.imbue(std::locale::classic());
  read >> generator_;
}

}  // namespace bayesmlp
