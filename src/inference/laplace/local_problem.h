// The problem of which a mode is the minimum: the original one, with the errors averaged over the
// mode's uncertainty and the terms' parameters as innovations, so that the prior is diagonal.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "inference/optimisation/mode.h"
#include "model/hessian.h"

namespace bayesmlp {

// Owns the offsets and targets to which its problem points.
class LocalProblem {
 public:
  LocalProblem(const Problem& whole, const Mode& mode) : problem_(whole) {
    Data& data = problem_.data;
    if (!mode.regressions.empty()) {
      data.terms = std::make_shared<Terms>(data.terms->linked(whole.prior.map, mode.regressions));
    }
    if (!mode.fields.empty()) {
      x_.assign(data.x, data.x + data.stride * whole.columns());
      for (const Field& field : mode.fields) field.write(x_, data.stride);
      data.x = x_.data();
      problem_.fields = &mode.fields;
    }
    if (mode.output_sds.empty()) return;

    const int outputs = whole.architecture.outputs();
    if (mode.output_sds.size() != static_cast<std::size_t>(data.rows) * outputs) {
      throw std::invalid_argument("The outputs' uncertainty does not fit the rows.");
    }
    targets_.resize(data.stride * (data.responses + outputs));
    for (std::ptrdiff_t j = 0; j < data.responses + outputs; ++j) {
      const double* const from = j < data.responses
                                     ? data.targets + j * data.stride
                                     : mode.output_sds.data() + (j - data.responses) * data.rows;
      std::copy_n(from, data.rows, targets_.data() + j * data.stride);
    }
    data.targets = targets_.data();
    data.responses += outputs;
    problem_.likelihood.family = kAveraged + whole.likelihood.family;
  }
  LocalProblem(const LocalProblem&) = delete;
  LocalProblem& operator=(const LocalProblem&) = delete;

  const Problem& problem() const { return problem_; }
  Point at(const Mode& mode) const { return {problem_, mode.weights, mode.likelihood}; }

 private:
  Problem problem_;
  Vector x_;
  Vector targets_;
};

}  // namespace bayesmlp
