#include "inference/sampling/completions.h"

#include <algorithm>
#include <cmath>

#include "inference/sampling/tuning.h"

namespace bayesmlp {

Completions::Completions(const Problem& problem, Posterior& posterior, std::vector<int>& chosen)
    : problem_(problem), posterior_(posterior), chosen_(chosen), incomplete_(problem.gaps.rows) {
  if (incomplete_.empty()) return;
  std::sort(incomplete_.begin(), incomplete_.end());
  incomplete_.erase(std::unique(incomplete_.begin(), incomplete_.end()), incomplete_.end());
  x_.assign(problem.data.x, problem.data.x + problem.data.stride * problem.architecture.inputs());
  use_chosen();
}

void Completions::fill(const std::vector<int>& completions) {
  const Gaps& gaps = problem_.gaps;
  const std::size_t cells = gaps.rows.size();
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const int row = gaps.rows[cell];
    x_[gaps.columns[cell] * problem_.data.stride + row] =
        gaps.values[completions[row] * cells + cell];
  }
  posterior_.exact_engine().set_inputs(x_.data());
}

void Completions::use_chosen() {
  fill(chosen_);
  posterior_.set_inputs(x_.data());
}

void Completions::draw(const Parameters& parameters, Random& random, Vector& outputs) {
  if (incomplete_.empty()) return;
  const Data& data = problem_.data;
  const Gaps& gaps = problem_.gaps;
  const int width = problem_.architecture.outputs();
  Vector errors(data.rows);
  Vector tried_errors(data.rows);
  row_errors(data, outputs.data(), width, parameters.likelihood, errors.data());
  std::vector<int> tried = chosen_;
  for (int attempt = 0; attempt < sampling::kCompletionTries; ++attempt) {
    for (const int row : incomplete_) tried[row] = static_cast<int>(gaps.count * random.uniform());
    fill(tried);
    const Vector& tried_outputs = posterior_.evaluate(parameters.weights);
    row_errors(data, tried_outputs.data(), width, parameters.likelihood, tried_errors.data());
    for (const int row : incomplete_) {
      if (!(random.uniform() < std::exp(gaps.trials[row] * (errors[row] - tried_errors[row])))) {
        continue;
      }
      chosen_[row] = tried[row];
      errors[row] = tried_errors[row];
      for (std::size_t cell = row; cell < outputs.size(); cell += data.rows) {
        outputs[cell] = tried_outputs[cell];
      }
    }
  }
  use_chosen();
}

}  // namespace bayesmlp
