// Draws which of its completions each row with missing inputs has.
#pragma once

#include "inference/sampling/posterior.h"

namespace bayesmlp {

class Completions {
 public:
  // `chosen` has a completion for each row, then for each unit. The posterior's engines are given
  // those inputs.
  Completions(const Problem& problem, Posterior& posterior, std::vector<int>& chosen);

  // Metropolis steps for all rows at once, since given the weights they are independent. `outputs`
  // are those of the chosen completions, before and after.
  void draw(Parameters& parameters, Random& random, Vector& outputs);

 private:
  void draw_shared(const SharedGaps& shared, Parameters& parameters, Random& random,
                   Vector& outputs, Vector& errors);
  void fill(const std::vector<int>& completions);
  void use_chosen();

  const Problem& problem_;
  Posterior& posterior_;
  std::vector<int>& chosen_;
  std::vector<int> incomplete_;  // the rows with gaps
  Vector x_;
};

}  // namespace bayesmlp
