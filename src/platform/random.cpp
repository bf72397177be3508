#include "platform/random.h"

#include <algorithm>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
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
  const double draw = boost::random::gamma_distribution<double>(shape)(generator_) / rate;
  return std::max(draw, std::numeric_limits<double>::min());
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
