#include "inference/mcmc/updates/imputations.h"

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"

namespace bayesmlp {

Imputations::Imputations(ChainState& state)
    : Update(state), chosen_(data_.rows + missing_.units, 1), errors_(data_.rows) {
  const auto add_sharing = [&](const std::map<int, std::vector<int>>& sets,
                               const SharedImputations* const shared) {
    Sharing& sharing = sharings_.emplace_back(Sharing{{}, {}, shared});
    for (const auto& [number, members] : sets) {
      sharing.number.push_back(number);
      sharing.members.push_back(members);
    }
  };
  std::map<int, std::vector<int>> sets;
  for (const int row : missing_.rows) sets[row] = {row};
  add_sharing(sets, nullptr);
  for (const SharedImputations& shared : missing_.shared) {
    sets.clear();
    for (int row = 0; row < data_.rows; ++row) {
      if (shared.units[row] >= 0) sets[data_.rows + shared.units[row]].push_back(row);
    }
    add_sharing(sets, &shared);
  }
  state.inputs.assign(data_.x, data_.x + data_.stride * state.problem.columns());
  fill(chosen_);
}

void Imputations::fill(const std::vector<int>& imputations) {
  const std::size_t cells = missing_.rows.size();
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const int row = missing_.rows[cell];
    double value = missing_.values[(imputations[row] - 1) * cells + cell];
    for (const SharedImputations& shared : missing_.shared) {
      const int unit = shared.units[row];
      if (unit >= 0) value += shared.values[(imputations[data_.rows + unit] - 1) * cells + cell];
    }
    state_.inputs[missing_.columns[cell] * data_.stride + row] = value;
  }
  state_.engine->set_inputs(state_.inputs.data());
}

void Imputations::find_errors(const Vector& outputs, Vector& errors) const {
  row_errors(data_, outputs.data(), state_.problem.architecture.outputs(),
             state_.parameters.likelihood, errors.data());
}

void Imputations::apply(double /*stage*/) {
  find_errors(state_.outputs, errors_);
  for (const Sharing& sharing : sharings_) {
    for (int attempt = 0; attempt < sampling::kImputationTries; ++attempt) try_others(sharing);
  }
  fill(chosen_);
}

// A group's rows pin down the sum of its intercept and of what its missing input does. So the
// intercept moves with the imputation, by whatever keeps the rows' mean output as it was. The move
// back has the opposite shift, which makes the proposal symmetric.
void Imputations::try_others(const Sharing& sharing) {
  auto& [weights, scales, likelihood] = state_.parameters;
  std::vector<int> tried = chosen_;
  for (const int number : sharing.number) {
    tried[number] = 1 + static_cast<int>(missing_.count * state_.random.uniform());
  }
  fill(tried);
  Vector outputs(state_.outputs.size());
  state_.evaluate(weights, outputs);
  const std::size_t sets = sharing.number.size();
  const std::size_t shifted =
      sharing.shared == nullptr ? 0 : sharing.shared->intercepts.size() / sets;
  Vector shifts(sets * shifted);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const std::size_t first = i / sets * data_.rows;
    double total = 0;
    for (const int row : sharing.members[i % sets]) {
      shifts[i] += data_.weight(row) * (state_.outputs[first + row] - outputs[first + row]);
      total += data_.weight(row);
    }
    shifts[i] /= total;
    for (const int row : sharing.members[i % sets]) outputs[first + row] += shifts[i];
  }
  Vector errors(data_.rows);
  find_errors(outputs, errors);

  for (std::size_t set = 0; set < sets; ++set) {
    double gain = 0;
    for (const int row : sharing.members[set]) {
      const double count = sharing.shared == nullptr ? missing_.trials[row] : data_.weight(row);
      gain += count * (errors_[row] - errors[row]);
    }
    for (std::size_t i = set; i < shifts.size(); i += sets) {
      const int w = sharing.shared->intercepts[i];
      const auto halfway = [&](const int j) {
        return state_.parameters.weights[j] + (j == w ? shifts[i] / 2 : 0);
      };
      gain -= shifts[i] * state_.problem.prior.pull(scales, halfway, w);
    }
    if (!(state_.random.uniform() < std::exp(gain))) continue;
    chosen_[sharing.number[set]] = tried[sharing.number[set]];
    for (std::size_t i = set; i < shifts.size(); i += sets) {
      weights[sharing.shared->intercepts[i]] += shifts[i];
    }
    for (const int row : sharing.members[set]) {
      errors_[row] = errors[row];
      for (std::size_t cell = row; cell < outputs.size(); cell += data_.rows) {
        state_.outputs[cell] = outputs[cell];
      }
    }
  }
}

void Imputations::record(NamedVectors& draws) {
  Vector& units = draws["group_imputations"];
  units.insert(units.end(), chosen_.begin() + data_.rows, chosen_.end());
}

void Imputations::keep(Archive& archive) {
  archive("imputations", chosen_);
  const auto [least, most] = std::minmax_element(chosen_.begin(), chosen_.end());
  if (*least < 1 || *most > missing_.count) throw std::runtime_error("No such imputation.");
  fill(chosen_);
}

}  // namespace bayesmlp
