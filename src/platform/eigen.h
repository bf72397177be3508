// Eigen, as a system header: under R's flags it would fill an installation's log with warnings.
#pragma once
#pragma GCC system_header

#include <Eigen/Eigenvalues>
