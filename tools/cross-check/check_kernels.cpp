// Checks the kernels of every instruction set that the processor has against plain arithmetic.
#include <cstdio>
#include <map>
#include <numeric>

#include "inference/map/annealing.h"
#include "model/hessian.h"
#include "plain_network.h"
#include "platform/factorisation.h"
#include "platform/instruction_set.h"
#include "platform/linear_algebra.h"
#include "platform/random.h"
#include "platform/tasks.h"
#include "predict/normal_mixture.h"

using namespace bayesmlp;

namespace {

// Each kernel's largest error, as a share of its tolerance.
std::map<std::string, double> errors;

void compare(const std::string& kernel, const double found, const double expected,
             const double tolerance) {
  const double share = std::abs(found - expected) / (1 + std::abs(expected)) / tolerance;
  errors[kernel] = std::max(errors[kernel], std::isnan(share) ? INFINITY : share);
}

Vector normals(const int count, const double scale, Random& random) {
  Vector values(count);
  for (double& value : values) value = scale * random.normal();
  return values;
}

Vector moved(Vector from, const double step, const Vector& direction) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] += step * direction[i];
  return from;
}

double inner(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void check_network(const Problem& problem, Random& random) {
  const Architecture& network = problem.architecture;
  const int rows = problem.data.rows;
  const Vector weights = normals(network.size(), 0.2, random);
  const Vector direction = normals(network.size(), 0.2, random);
  const auto error_at = [&](const double step) {
    return plain::error(problem, moved(weights, step, direction)) / rows;
  };
  const double slope = (error_at(1e-6) - error_at(-1e-6)) / 2e-6;

  for (const Precision precision : {Precision::kDouble, Precision::kSingle}) {
    const bool single = precision == Precision::kSingle;
    const std::string suffix = single ? ", single" : ", double";
    const auto engine = problem.engine(precision);
    Vector values(static_cast<std::size_t>(rows) * network.outputs());
    engine->values(weights.data(), network.hidden_layers(), values.data());
    for (int row = 0; row < rows; ++row) {
      compare("outputs" + suffix, values[values.size() - rows + row],
              plain::outputs(problem, weights, row).back(), single ? 1e-5 : 1e-13);
    }
    Vector gradient(weights);
    const double far = engine->gradient(moved(weights, 0.1, direction).data(), problem.likelihood,
                                        gradient.data());
    const double near = engine->gradient(weights.data(), problem.likelihood, gradient.data());
    compare("error" + suffix, (far - near) / rows, error_at(0.1) - error_at(0),
            single ? 1e-4 : 1e-12);
    compare("gradient" + suffix, inner(gradient, direction) / rows, slope, single ? 1e-4 : 1e-7);
  }

  if (network.activation() == "relu" || rows > 1000) return;
  const double bend = (error_at(1e-4) - 2 * error_at(0) + error_at(-1e-4)) / 1e-8;
  const Matrix exact = hessian({problem, weights, problem.likelihood}, HessianType::kExact);
  double found = 0;
  for (int j = 0; j < network.size(); ++j) {
    found +=
        direction[j] * std::inner_product(direction.begin(), direction.end(), exact.column(j), 0.0);
  }
  compare("Hessian", found / rows, bend, 1e-5);
}

void check_random_network(const int seed) {
  const std::vector<std::string> families{
      "gaussian",          "student", "multilabel",      "categorical", "poisson",
      "negative_binomial", "gamma",   "heteroscedastic", "tweedie",     "zero_inflated"};
  const std::vector<std::string> activations{"tanh", "logistic", "softplus", "relu", "identity"};
  Random random(seed, 0);
  const auto up_to = [&](const int most) { return 1 + static_cast<int>(most * random.uniform()); };
  const std::string& family = families[seed % families.size()];
  // Some have many blocks of rows, and some a factor to look up.
  const int rows = seed % 31 == 0 ? 4500 : up_to(400);
  const int levels = seed % 7 < 2 ? 20 : 0;
  const int inputs = levels + up_to(6);
  const bool paired = family == "heteroscedastic" || family == "zero_inflated";
  const int outputs = paired ? 2 : up_to(3) + (family == "categorical" ? 1 : 0);
  const int responses = paired ? 1 : outputs;
  std::vector<int> hidden(seed % 3);
  for (int& units : hidden) units = up_to(18);

  Vector x = normals(rows * inputs, 1, random);
  Vector y(static_cast<std::size_t>(rows) * responses, family == "gamma" ? 0.5 : 0);
  for (int row = 0; row < rows; ++row) {
    const int level = up_to(levels + 1);
    for (int j = 0; j < levels; ++j) x[j * rows + row] = j + 1 == level ? 1 : 0;
    if (responses > 1 || row % 2 == 0) y[(up_to(responses) - 1) * rows + row] = 1;
  }
  Problem problem{
      {inputs, hidden, outputs, activations[seed % activations.size()], up_to(2) == 1},
      {rows, responses, rows, x.data(), y.data()},
      {family, Vector(outputs + (family == "student" || family == "tweedie" ? 1 : 0), 1)},
      {},
      {}};
  problem.data.factors = find_factors(x.data(), rows, inputs);
  check_network(problem, random);
}

void check_algebra(const int size, Random& random) {
  const Vector cells = normals(size * size, 1, random);
  const ConstView a{cells.data(), size, size, 1, size};
  Matrix square = Matrix::identity(size);
  add_product(1, a, a.transposed(), square.view());
  Matrix root = square;
  compare("Cholesky", cholesky(root.view()) ? 1 : 0, 1, 0.5);
  const Vector wanted = normals(size, 1, random);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      double cell = i == j ? 1 : 0;
      double factored = 0;
      for (int k = 0; k < size; ++k) cell += a(i, k) * a(j, k);
      for (int k = 0; k <= j; ++k) factored += root(i, k) * root(j, k);
      compare("products", square(i, j), cell, 1e-12);
      compare("Cholesky", factored, cell, 1e-11);
    }
  }
  const Vector solution = normals(size, 1, random);
  compare("products", dot(wanted, solution), inner(wanted, solution), 1e-12);
}

void check_quantiles(const int rows, Random& random) {
  constexpr int kComponents = 9;
  const Vector means = normals(rows * kComponents, 1, random);
  const double variance = std::exp(random.normal());
  for (const double probability : {0.001, 0.4, 0.95}) {
    Vector quantiles(rows);
    mixture_quantiles({rows, kComponents, rows, means.data(), nullptr, &variance, 0}, {probability},
                      quantiles.data());
    for (int row = 0; row < rows; ++row) {
      double below = 0;
      for (int s = 0; s < kComponents; ++s)
        below += std::erfc((means[s * rows + row] - quantiles[row]) / std::sqrt(2 * variance));
      compare("quantiles", below / (2 * kComponents) / probability, 1, 1e-8);
    }
  }
}

// A seed must give the same stream with every standard library.
void check_stream() {
  Random random(1, 0);
  for (const auto& expected : {Vector{0.7584376338, -1.063263505, 0.7066840134},
                               Vector{0.6633259952, -0.7444467629, 1.685993842},
                               Vector{0.8767880397, -0.6387767672, 6.197129899}}) {
    compare("random stream", random.uniform(), expected[0], 1e-8);
    compare("random stream", random.normal(), expected[1], 1e-8);
    compare("random stream", random.gamma(2.5, 1), expected[2], 1e-8);
  }
}

// A narrow, curved valley, with its minimum at (1, 1).
struct Rosenbrock final : Objective {
  double evaluate(const Vector& x, Vector& gradient) override {
    const double across = x[1] - x[0] * x[0];
    gradient = {-400 * x[0] * across - 2 * (1 - x[0]), 200 * across};
    return 100 * across * across + (1 - x[0]) * (1 - x[0]);
  }
};

// A local minimum near each point of whole numbers, and the lowest at zero.
struct Rastrigin final : Objective {
  double evaluate(const Vector& x, Vector& gradient) override {
    const double turn = 2 * std::acos(-1.0);
    double total = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      total += 10 + x[i] * x[i] - 10 * std::cos(turn * x[i]);
      gradient[i] = 2 * x[i] + 10 * turn * std::sin(turn * x[i]);
    }
    return total;
  }
};

void check_optimiser(const Optimiser optimiser, Random& random) {
  const Search search{optimiser, 1000, 1e-14};
  Rosenbrock valley;
  Vector x{-1.2, 1};
  minimise(valley, search, x);
  for (const double value : x) compare("optimisers", value, 1, 1e-6);

  Rastrigin hills;
  const auto jump = [](double /*heat*/, Random& stream, Vector& at) {
    at[static_cast<int>(stream.uniform() * at.size())] += stream.normal();
  };
  x = {3, -4, 2};
  anneal(
      jump, [&](Vector& at) { return minimise(hills, search, at); }, 1000, random, x);
  for (const double value : x) compare("annealing", value, 0, 1e-6);
}

void check_all(int /*task*/) {
  for (int seed = 1; seed <= 240; ++seed) check_random_network(seed);
  Random random(1, 1);
  check_stream();
  check_optimiser(Optimiser::kLbfgs, random);
  check_optimiser(Optimiser::kConjugateGradients, random);
  for (int size = 1; size < 100; size += 7) {
    check_algebra(size, random);
    check_quantiles(size, random);
  }
}

}  // namespace

int main() {
  bool passed = true;
  for (const std::string& set : supported_instruction_sets()) {
    use_instruction_set(set);
    errors.clear();
    run_tasks(1, 1, check_all, [](double /*fraction*/) {});
    for (const auto& [kernel, share] : errors) {
      std::printf("%-9s %-19s %s (%.1g of the tolerance)\n", set.c_str(), kernel.c_str(),
                  share <= 1 ? "ok" : "FAILED", share);
      passed = passed && share <= 1;
    }
  }
  return passed ? 0 : 1;
}
