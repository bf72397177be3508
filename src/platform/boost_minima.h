// Boost's minimiser of one variable, as a system header, like boost_random.h.
#pragma once
#pragma GCC system_header

#include <boost/math/tools/minima.hpp>
