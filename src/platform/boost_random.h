// Boost's distributions, as a system header, so that their warnings stay out of an installation's
// log.
#pragma once
#pragma GCC system_header

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
