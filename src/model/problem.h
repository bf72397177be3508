// Everything that a method needs in order to fit a network.
#pragma once

#include "model/engine.h"
#include "model/prior.h"

namespace bayesmlp {

// The groups of one grouping term that lack an input in all their rows. Each is a unit, with
// completions of its own, which add to those of its rows.
struct SharedGaps {
  int grouping;
  std::vector<int> units;  // by row, or -1
  const double* values;    // cells x count
};

// A row that lacks a factor which is looked up, with the level of each of its completions.
struct MissingLevel {
  int factor;
  int row;
  std::vector<int> levels;
};

// Each row with missing inputs has `count` equally likely completions, of which one is true.
struct Gaps {
  std::vector<int> rows;  // of each missing cell
  std::vector<int> columns;
  const double* values = nullptr;  // cells x count
  int count = 0;
  const double* trials = nullptr;  // by row: how many of its observations share a completion
  std::vector<SharedGaps> shared = {};
  int units = 0;
  std::vector<MissingLevel> levels = {};
  // The data's factors, where a chain may change their rows' levels; see Problem::for_one_chain().
  std::shared_ptr<std::vector<Factor>> factors = nullptr;
};

// A direction in which the weights can move without changing any output, such as a bias against all
// of a term's intercepts.
struct Trade {
  std::vector<int> indices;
  Vector amounts;
};

struct Problem {
  Architecture architecture;
  Data data;
  Likelihood likelihood;  // with its starting or fixed parameters
  std::vector<ParameterPrior> parameter_priors;
  Prior prior;
  Gaps gaps = {};
  std::vector<Trade> trades = {};

  // The network's weights, then the groups' intercepts.
  int size() const { return architecture.size() + data.intercepts; }

  // A copy whose factors are its own.
  Problem for_one_chain() const {
    Problem own = *this;
    if (gaps.levels.empty()) return own;
    own.data.factors = own.gaps.factors = std::make_shared<std::vector<Factor>>(*data.factors);
    return own;
  }

  std::unique_ptr<Engine> engine(const Precision precision = Precision::kDouble) const {
    return make_engine(architecture, likelihood.family, data, precision);
  }
  std::unique_ptr<CurvatureEngine> curvature_engine() const {
    return make_curvature_engine(architecture, likelihood.family, data);
  }

  // rows x outputs, before the output function
  Vector outputs(const Vector& weights) const {
    Vector values(static_cast<std::size_t>(data.rows) * architecture.outputs());
    engine()->values(weights.data(), architecture.hidden_layers(), values.data());
    return values;
  }
};

}  // namespace bayesmlp
