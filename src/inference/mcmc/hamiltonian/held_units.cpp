#include "inference/mcmc/hamiltonian/held_units.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"
#include "model/hessian.h"
#include "platform/factorisation.h"
#include "platform/linear_algebra.h"
#include "platform/tasks.h"

namespace bayesmlp {

using namespace sampling;

namespace {

void append_range(const int first, const int count, std::vector<int>& to) {
  for (int i = 0; i < count; ++i) to.push_back(first + i);
}

RowWeights even_row_weights(const Problem& problem) {
  RowWeights row_weights{Vector(problem.data.rows), Vector(problem.architecture.outputs(), 1)};
  for (int i = 0; i < problem.data.rows; ++i) row_weights.rows[i] = problem.data.weight(i);
  return row_weights;
}

}  // namespace

RowWeights measure_row_weights(const Problem& problem, const Vector& weights,
                               const Likelihood& likelihood) {
  const Data& data = problem.data;
  const int outputs = problem.architecture.outputs();
  const Matrix diagonal = output_information({problem, weights, likelihood});
  RowWeights row_weights{Vector(data.rows), Vector(outputs)};
  const double weight = data.total_weight();
  double total = 0;
  for (int k = 0; k < outputs; ++k) {
    add_scaled(1, diagonal.column(k), row_weights.rows.data(), data.rows);
    const double sum = std::accumulate(diagonal.column(k), diagonal.column(k) + data.rows, 0.0);
    row_weights.outputs[k] = sum / weight / likelihood.information(data, k);
    total += sum;
  }
  // A distant start can leave no curvature, or too much to add up.
  if (!std::isnormal(total)) return even_row_weights(problem);
  for (int i = 0; i < data.rows; ++i) {
    row_weights.rows[i] = (1 - kEvenRowWeight) * row_weights.rows[i] * weight / total +
                          kEvenRowWeight * data.weight(i);
  }
  return row_weights;
}

HeldUnits::HeldUnits(const Problem& problem, const int count)
    : problem_(problem),
      count_(count),
      always_free_(problem.signs.monotone_units(problem.architecture)),
      width_(1 + count),
      network_(problem.architecture.inputs(), {problem.architecture.layers().front().units - count},
               problem.architecture.outputs(), problem.architecture.activation(),
               problem.architecture.layers().back().skips > 0),
      informations_(network_.outputs()),
      factors_(network_.outputs()),
      weights_(network_.size() + problem.data.terms->size()),
      derivatives_(weights_),
      shifts_(static_cast<std::size_t>(width_) * network_.outputs()),
      absorbed_(shifts_) {}

void HeldUnits::choose(Random& random) {
  const Layer& hidden = problem_.architecture.layers().front();
  const Layer& top = problem_.architecture.layers().back();
  // Every unit has a turn before any has another, in a new order each round.
  std::vector<char> is_free(hidden.units);
  std::fill_n(is_free.begin(), always_free_, 1);
  for (int wanted = hidden.units - count_ - always_free_; wanted > 0;) {
    if (queue_.empty()) append_range(always_free_, hidden.units - always_free_, queue_);
    const auto place = static_cast<std::size_t>(random.uniform() * queue_.size());
    std::swap(queue_[place], queue_.back());
    if (is_free[queue_.back()] == 0) --wanted;
    is_free[queue_.back()] = 1;
    queue_.pop_back();
  }
  free_.clear();
  following_.clear();
  fixed_.clear();
  for (int unit = 0; unit < hidden.units; ++unit) {
    append_range(unit * hidden.stride, hidden.stride, is_free[unit] != 0 ? free_ : fixed_);
  }
  for (int k = 0, i = top.first; k < top.units; ++k, i += top.stride) {
    following_.push_back(i);
    for (int unit = 0; unit < hidden.units; ++unit) {
      (is_free[unit] != 0 ? free_ : following_).push_back(i + 1 + unit);
    }
    append_range(i + 1 + hidden.units, top.skips, free_);
  }
  append_range(problem_.architecture.size(), problem_.data.terms->size(), free_);
}

void HeldUnits::keep(Archive& archive) {
  archive.any_length("unit_queue", queue_);
  const int units = problem_.architecture.layers().front().units;
  if (std::any_of(queue_.begin(), queue_.end(), [&](const int u) { return u < 0 || u >= units; })) {
    throw std::runtime_error("No such unit.");
  }
}

void HeldUnits::use(const Precision precision) {
  std::unique_ptr<SplitEngine>& engine = engines_[static_cast<int>(precision)];
  if (!engine) {
    engine =
        make_split_engine(network_, count_, problem_.likelihood.family, problem_.data, precision);
  }
  if (inputs_ != nullptr) engine->set_inputs(inputs_);
  engine->hold(held_weights_.data(), row_weights_.data());
  engine_ = engine.get();
}

void HeldUnits::hold(const Vector& weights, const Vector& precisions, const RowWeights& row_weights,
                     const Likelihood& likelihood, const Precision precision) {
  held_weights_.clear();
  for (const int i : fixed_) held_weights_.push_back(weights[i]);
  row_weights_ = row_weights.rows;
  use(precision);
  Matrix products(width_, width_);
  engine_->cross_features(products.view());
  // More than rounding can take from an eigenvalue.
  const double ridge = precision == Precision::kSingle ? 2e-6 : 1e-13;
  for (int k = 0; k < network_.outputs(); ++k) {
    informations_[k] = row_weights.outputs[k] * likelihood.information(problem_.data, k);
    Matrix& factor = factors_[k] = Matrix(width_, width_);
    for (int j = 0; j < width_; ++j) {
      add_scaled(informations_[k], &products(j, j), &factor(j, j), width_ - j);
      factor(j, j) = factor(j, j) * (1 + ridge * std::sqrt(width_)) + precisions[k * width_ + j];
    }
    // After an overflow, this stands in for a shear, and lets c move only a little.
    if (!cholesky(factor.view())) {
      informations_[k] = 0;
      factor = Matrix::identity(width_, 1e4);
    }
  }
}

void HeldUnits::forward(const double* free_weights) {
  const Layer& top = network_.layers().back();
  std::copy_n(free_weights, top.first, weights_.begin());
  free_weights += top.first;
  for (int k = 0; k < top.units; ++k, free_weights += top.stride - 1) {
    std::copy_n(free_weights, top.stride - 1, &weights_[top.first + k * top.stride + 1]);
  }
  std::copy_n(free_weights, problem_.data.terms->size(), weights_.begin() + network_.size());
  engine_->forward(weights_.data(), shifts_.data());
  for (int k = 0; k < top.units; ++k) {
    double* const shift = &shifts_[static_cast<std::size_t>(k) * width_];
    for (int j = 0; j < width_; ++j) shift[j] *= informations_[k];
    solve_lower(factors_[k], shift);
  }
}

void HeldUnits::find_position(const Vector& coefficients, double* const u) const {
  for (std::size_t i = 0; i < shifts_.size(); ++i) {
    const int j = static_cast<int>(i % width_);
    u[i] = shifts_[i] + dot(factors_[i / width_].column(j) + j, &coefficients[i], width_ - j);
  }
}

void HeldUnits::find_coefficients(const double* const u, Vector& coefficients) const {
  for (std::size_t i = 0; i < shifts_.size(); ++i) coefficients[i] = u[i] - shifts_[i];
  for (std::size_t k = 0; k < factors_.size(); ++k) {
    solve_transposed(factors_[k], &coefficients[k * width_]);
  }
}

void HeldUnits::gradient(const Vector& coefficients, const Vector& pulls,
                         const Likelihood& likelihood, double* by_free, double* const by_u,
                         Vector* const by_derived) {
  engine_->score(coefficients.data(), likelihood, by_u, by_derived);
  add_scaled(1, pulls.data(), by_u, pulls.size());
  for (std::size_t k = 0; k < factors_.size(); ++k) {
    const std::size_t first = k * width_;
    solve_lower(factors_[k], by_u + first);
    for (std::size_t i = first; i < first + width_; ++i) absorbed_[i] = informations_[k] * by_u[i];
    solve_transposed(factors_[k], &absorbed_[first]);
  }
  engine_->backward(absorbed_.data(), derivatives_.data());
  const Layer& top = network_.layers().back();
  by_free = std::copy_n(derivatives_.begin(), top.first, by_free);
  for (int k = 0; k < top.units; ++k) {
    by_free = std::copy_n(&derivatives_[top.first + k * top.stride + 1], top.stride - 1, by_free);
  }
  std::copy(derivatives_.begin() + network_.size(), derivatives_.end(), by_free);
}

}  // namespace bayesmlp
