#include "model/shards.h"

#include <algorithm>

#include "platform/linear_algebra.h"
#include "platform/tasks.h"

namespace bayesmlp {
namespace {

// The shards' engines, and room for each one's part of a sum.
template <class Part>
class Shards {
 public:
  // What one shard writes.
  struct Results {
    Vector sums;
    Vector by_derived;
    double error = 0;
  };

  Shards(std::vector<std::unique_ptr<Part>> engines, const int rows)
      : engines_(std::move(engines)), bounds_(shard_bounds(rows)), results_(engines_.size()) {}

  // Calls work(engine, first row, results) for each shard, and adds their `count` sums up in
  // `sums`.
  template <class Work>
  double run(const Work& work, double* const sums = nullptr, const std::size_t count = 0,
             Vector* const by_derived = nullptr) {
    share_work(static_cast<int>(engines_.size()), [&](const int s) {
      if (results_[s].sums.size() < count) results_[s].sums.resize(count);
      results_[s].error = 0;
      work(*engines_[s], bounds_[s], results_[s]);
    });
    std::fill_n(sums, count, 0);
    if (by_derived != nullptr) by_derived->assign(results_[0].by_derived.size(), 0);
    double error = 0;
    for (const Results& results : results_) {
      error += results.error;
      add_scaled(1, results.sums.data(), sums, count);
      if (by_derived != nullptr) add_scaled(1, results.by_derived, *by_derived);
    }
    return error;
  }

 private:
  const std::vector<std::unique_ptr<Part>> engines_;
  const std::vector<int> bounds_;
  std::vector<Results> results_;
};

class ShardedEngine final : public Engine {
  using Results = Shards<Engine>::Results;

 public:
  ShardedEngine(std::vector<std::unique_ptr<Engine>> engines, const int rows, const int size)
      : shards_(std::move(engines), rows), size_(size) {}

  double error_of(const double* const outputs, const Likelihood& likelihood, double* const deltas,
                  Vector* const by_derived) override {
    const auto work = [&](Engine& engine, const int first, Results& results) {
      results.error =
          engine.error_of(outputs + first, likelihood, deltas != nullptr ? deltas + first : nullptr,
                          by_derived != nullptr ? &results.by_derived : nullptr);
    };
    return shards_.run(work, nullptr, 0, by_derived);
  }

  double gradient(const double* const weights, const Likelihood& likelihood, double* const gradient,
                  Vector* const by_derived) override {
    const auto work = [&](Engine& engine, int /*first*/, Results& results) {
      results.error = engine.gradient(weights, likelihood, results.sums.data(),
                                      by_derived != nullptr ? &results.by_derived : nullptr);
    };
    return shards_.run(work, gradient, size_, by_derived);
  }

  void carry_back(const double* const weights, const double* const deltas,
                  double* const gradient) override {
    const auto work = [&](Engine& engine, const int first, Results& results) {
      engine.carry_back(weights, deltas + first, results.sums.data());
    };
    shards_.run(work, gradient, size_);
  }

  void values(const double* const weights, const int layer, double* const values) override {
    shards_.run([&](Engine& engine, const int first, Results& /*results*/) {
      engine.values(weights, layer, values + first);
    });
  }

  void set_inputs(const double* const x) override {
    shards_.run([&](Engine& engine, const int first, Results& /*results*/) {
      engine.set_inputs(x + first);
    });
  }

  void reload_rows() override {
    shards_.run([](Engine& engine, int /*first*/, Results& /*results*/) { engine.reload_rows(); });
  }

 private:
  Shards<Engine> shards_;
  const std::size_t size_;
};

class ShardedSplitEngine final : public SplitEngine {
  using Results = Shards<SplitEngine>::Results;

 public:
  ShardedSplitEngine(std::vector<std::unique_ptr<SplitEngine>> engines, const int rows,
                     const int size, const int coefficients)
      : shards_(std::move(engines), rows), size_(size), coefficients_(coefficients) {}

  void set_inputs(const double* const x) override {
    shards_.run([&](SplitEngine& engine, const int first, Results& /*results*/) {
      engine.set_inputs(x + first);
    });
  }

  void hold(const double* const held_weights, const double* const row_weights) override {
    shards_.run([&](SplitEngine& engine, const int first, Results& /*results*/) {
      engine.hold(held_weights, row_weights + first);
    });
  }

  void cross_features(const View& out) override {
    Matrix sum(out.rows, out.columns);
    const auto work = [&](SplitEngine& engine, int /*first*/, Results& results) {
      std::fill(results.sums.begin(), results.sums.end(), 0);
      engine.cross_features({results.sums.data(), out.rows, out.columns, out.rows});
    };
    shards_.run(work, sum.column(0), sum.values().size());
    for (int j = 0; j < out.columns; ++j) add_scaled(1, sum.column(j), out.column(j), out.rows);
  }

  void forward(const double* const free_weights, double* const overlaps) override {
    const auto work = [&](SplitEngine& engine, int /*first*/, Results& results) {
      engine.forward(free_weights, results.sums.data());
    };
    shards_.run(work, overlaps, coefficients_);
  }

  void score(const double* const coefficients, const Likelihood& likelihood,
             double* const by_coefficients, Vector* const by_derived) override {
    const auto work = [&](SplitEngine& engine, int /*first*/, Results& results) {
      engine.score(coefficients, likelihood, results.sums.data(),
                   by_derived != nullptr ? &results.by_derived : nullptr);
    };
    shards_.run(work, by_coefficients, coefficients_, by_derived);
  }

  void backward(const double* const absorbed, double* const gradient) override {
    const auto work = [&](SplitEngine& engine, int /*first*/, Results& results) {
      engine.backward(absorbed, results.sums.data());
    };
    shards_.run(work, gradient, size_);
  }

 private:
  Shards<SplitEngine> shards_;
  const std::size_t size_;
  const std::size_t coefficients_;
};

}  // namespace

// Each shard has working memory of its own to bring into the cache, so shards grow with the rows as
// their number does: two from 4096 rows, and twice as many for every fourfold.
std::vector<int> shard_bounds(const int rows, const int most) {
  constexpr int kWidestGroup = 16;
  int count = 1;
  while (2 * count <= most && rows >= 4096.0 * count * count) count *= 2;
  std::vector<int> bounds(count + 1, rows);
  for (int s = 0; s < count; ++s) {
    bounds[s] =
        static_cast<int>(static_cast<double>(rows) * s / count / kWidestGroup) * kWidestGroup;
  }
  return bounds;
}

std::unique_ptr<Engine> join_shards(std::vector<std::unique_ptr<Engine>> engines, const int rows,
                                    const int size) {
  if (engines.size() == 1) return std::move(engines.front());
  return std::make_unique<ShardedEngine>(std::move(engines), rows, size);
}

std::unique_ptr<SplitEngine> join_shards(std::vector<std::unique_ptr<SplitEngine>> engines,
                                         const int rows, const int size, const int coefficients) {
  if (engines.size() == 1) return std::move(engines.front());
  return std::make_unique<ShardedSplitEngine>(std::move(engines), rows, size, coefficients);
}

}  // namespace bayesmlp
