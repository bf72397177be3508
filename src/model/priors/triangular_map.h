// A sparse triangular map from independent innovations to correlated parameters: each parameter is
// its own innovation plus multiples of some earlier parameters.
#pragma once

#include <vector>

#include "model/architecture.h"

namespace bayesmlp {

// Places count back from the last parameter, which is -1, so that a vector may lack the first ones.
struct Link {
  int parameter;
  int source;
  int coefficient;  // its number
};

// Each function works in place on the values that come before `end`.
struct TriangularMap {
  std::vector<Link> links;  // a source's own come before any that lead from it

  void from_innovations(const Vector& coefficients, double* const end) const {
    for (const Link& link : links) {
      end[link.parameter] += coefficients[link.coefficient] * end[link.source];
    }
  }
  void to_innovations(const Vector& coefficients, double* const end) const {
    for (auto link = links.rbegin(); link != links.rend(); ++link) {
      end[link->parameter] -= coefficients[link->coefficient] * end[link->source];
    }
  }
  // From derivatives by the parameters to those by their innovations, and the other way.
  void carry_back(const Vector& coefficients, double* const end) const {
    for (auto link = links.rbegin(); link != links.rend(); ++link) {
      end[link->source] += coefficients[link->coefficient] * end[link->parameter];
    }
  }
  void carry_forward(const Vector& coefficients, double* const end) const {
    for (const Link& link : links) {
      end[link.source] -= coefficients[link.coefficient] * end[link.parameter];
    }
  }
};

}  // namespace bayesmlp
