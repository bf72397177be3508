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
    double value = gaps.values[completions[row] * cells + cell];
    for (const SharedGaps& shared : gaps.shared) {
      const int unit = shared.units[row];
      if (unit >= 0) value += shared.values[completions[problem_.data.rows + unit] * cells + cell];
    }
    x_[gaps.columns[cell] * problem_.data.stride + row] = value;
  }
  for (const MissingLevel& missing : gaps.levels) {
    gaps.factors->at(missing.factor).level_of[missing.row] =
        missing.levels[completions[missing.row]];
  }
  posterior_.exact_engine().set_inputs(x_.data());
}

void Completions::use_chosen() {
  fill(chosen_);
  posterior_.set_inputs(x_.data());
}

void Completions::draw(Parameters& parameters, Random& random, Vector& outputs) {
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
  for (const SharedGaps& shared : gaps.shared) {
    for (int attempt = 0; attempt < sampling::kCompletionTries; ++attempt) {
      draw_shared(shared, parameters, random, outputs, errors);
    }
  }
  use_chosen();
}

// A group's rows pin down the sum of its intercept and of what its missing input does. So the
// intercept moves with the completion, by whatever keeps the rows' mean output as it was. The move
// back has the opposite shift, which makes the proposal symmetric.
void Completions::draw_shared(const SharedGaps& shared, Parameters& parameters, Random& random,
                              Vector& outputs, Vector& errors) {
  const Data& data = problem_.data;
  const int units = problem_.gaps.units;
  std::vector<int> members;
  std::vector<int> examples(units, -1);
  Vector sizes(units);
  for (int row = 0; row < data.rows; ++row) {
    const int unit = shared.units[row];
    if (unit < 0) continue;
    members.push_back(row);
    examples[unit] = row;
    sizes[unit] += data.weight(row);
  }
  std::vector<int> tried = chosen_;
  for (int unit = 0; unit < units; ++unit) {
    if (examples[unit] < 0) continue;
    tried[data.rows + unit] = static_cast<int>(problem_.gaps.count * random.uniform());
  }
  fill(tried);
  Vector tried_outputs = posterior_.evaluate(parameters.weights);
  Matrix shifts(units, data.grouped_outputs);
  for (int k = 0; k < data.grouped_outputs; ++k) {
    const std::size_t first = static_cast<std::size_t>(k) * data.rows;
    for (const int row : members) {
      const int unit = shared.units[row];
      shifts(unit, k) +=
          data.weight(row) / sizes[unit] * (outputs[first + row] - tried_outputs[first + row]);
    }
    for (const int row : members) tried_outputs[first + row] += shifts(shared.units[row], k);
  }
  Vector tried_errors(data.rows);
  row_errors(data, tried_outputs.data(), problem_.architecture.outputs(), parameters.likelihood,
             tried_errors.data());
  Vector gains(units);
  for (const int row : members) {
    gains[shared.units[row]] += data.weight(row) * (errors[row] - tried_errors[row]);
  }

  std::vector<bool> accepted(units);
  for (int unit = 0; unit < units; ++unit) {
    if (examples[unit] < 0) continue;
    const auto place = [&](const int k) {
      const int lookup = shared.grouping * data.grouped_outputs + k;
      return problem_.architecture.size() + data.levels[lookup * data.stride + examples[unit]];
    };
    for (int k = 0; k < data.grouped_outputs; ++k) {
      const double precision = parameters.scales.precisions[problem_.prior.group[place(k)]];
      gains[unit] -=
          precision * shifts(unit, k) * (parameters.weights[place(k)] + shifts(unit, k) / 2);
    }
    accepted[unit] = random.uniform() < std::exp(gains[unit]);
    if (!accepted[unit]) continue;
    chosen_[data.rows + unit] = tried[data.rows + unit];
    for (int k = 0; k < data.grouped_outputs; ++k) parameters.weights[place(k)] += shifts(unit, k);
  }
  for (const int row : members) {
    if (!accepted[shared.units[row]]) continue;
    errors[row] = tried_errors[row];
    for (std::size_t cell = row; cell < outputs.size(); cell += data.rows) {
      outputs[cell] = tried_outputs[cell];
    }
  }
}

}  // namespace bayesmlp
