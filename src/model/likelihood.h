// A family and the current values of its own parameters.
#pragma once

#include <memory>

#include "model/family_rules.h"
#include "model/residual_loss.h"

namespace bayesmlp {

struct Likelihood {
  std::string family;
  Vector parameters;
  Vector constants = {};
  std::shared_ptr<const ResidualLoss> loss = nullptr;  // for the family "loss" only
  // In early warm-up only: a precision that holds the outputs for the noise near zero at each row.
  double tempering = 0;

  FamilyRules rules() const { return family_rules(family); }
  double log_normaliser(const Data& data) const { return rules().log_normaliser(data, parameters); }
  double information(const Data& data, const int output) const {
    return rules().information(data, parameters, output);
  }
};

}  // namespace bayesmlp
