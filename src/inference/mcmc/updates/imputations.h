// Draws which of its imputations each row with missing inputs has, and each unit that rows share.
#pragma once

#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

class Imputations final : public Update {
 public:
  explicit Imputations(ChainState& state);

  // Metropolis steps for all rows at once, since given the weights they are independent.
  void apply(double stage) override;
  void record(NamedVectors& draws) override;
  void keep(Archive& archive) override;

 private:
  // Each of the `members` is a set of rows that share the imputation of that number.
  struct Sharing {
    std::vector<int> number;
    std::vector<std::vector<int>> members;
    const SharedImputations* shared;  // null for single rows
  };

  void try_others(const Sharing& sharing);
  void fill(const std::vector<int>& imputations);
  void find_errors(const Vector& outputs, Vector& errors) const;

  const Data& data_ = state_.problem.data;
  const MissingInputs& missing_ = state_.problem.missing_inputs;
  std::vector<int> chosen_;  // by row and then by unit, from 1
  std::vector<Sharing> sharings_;
  Vector errors_;
};

}  // namespace bayesmlp
