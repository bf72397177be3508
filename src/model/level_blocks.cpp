#include "model/level_blocks.h"

#include <algorithm>
#include <numeric>

namespace bayesmlp {
namespace {

// Fewer are quicker as part of the dense matrix.
constexpr int kFewestLevels = 16;

// The longest run of adjacent inputs of which no row has two that are not zero.
LevelBlocks factor_blocks(const Problem& problem) {
  const Data& data = problem.data;
  const Layer& layer = problem.architecture.layers().front();
  std::vector<int> last_used(data.rows, -1);
  int first = 0;
  int best_first = 0;
  int best_count = 0;
  for (int j = 0; j < layer.inputs; ++j) {
    const double* const column = data.x + j * data.stride;
    for (int row = 0; row < data.rows; ++row) {
      if (column[row] == 0) continue;
      first = std::max(first, last_used[row] + 1);
      last_used[row] = j;
    }
    if (j + 1 - first > best_count) {
      best_first = first;
      best_count = j + 1 - first;
    }
  }
  if (best_count < kFewestLevels) return {};
  LevelBlocks blocks{layer.units, {}, best_first, true};
  for (int j = best_first; j < best_first + best_count; ++j) {
    for (int unit = 0; unit < layer.units; ++unit) {
      blocks.indices.push_back(unit * layer.stride + 1 + j);
    }
  }
  return blocks;
}

}  // namespace

std::vector<int> LevelBlocks::shared(const int weights) const {
  std::vector<int> places(weights);
  std::iota(places.begin(), places.end(), 0);
  for (const int i : indices) places[i] = -1;
  places.erase(std::remove(places.begin(), places.end(), -1), places.end());
  return places;
}

LevelBlocks find_level_blocks(const Problem& problem) {
  LevelBlocks blocks = factor_blocks(problem);
  problem.data.terms->for_each([&](const Term& term, const int first) {
    const int levels = term.levels();
    if (levels < kFewestLevels || term.shape.size <= blocks.size()) return;
    blocks = {term.shape.size / levels, {}, term.shape.columns.back(), false};
    for (int level = 0; level < levels; ++level) {
      for (int c = 0; c < blocks.width; ++c) {
        blocks.indices.push_back(problem.architecture.size() + first + c * levels + level);
      }
    }
  });
  return blocks;
}

LevelJacobian::LevelJacobian(const Problem& problem, const LevelBlocks& blocks, const int first_row,
                             const int rows)
    : shared_(problem.size() - blocks.size()),
      places_(problem.size(), -1),
      values_(rows, shared_ + (blocks.is_factor ? 0 : blocks.width)) {
  const std::vector<int> shared = blocks.shared(problem.size());
  for (int i = 0; i < shared_; ++i) places_[shared[i]] = i;
  // A unit's weight from an indicator has the derivative of its bias, times the indicator.
  const std::ptrdiff_t stride = problem.architecture.layers().front().stride;
  for (int c = 0; c < blocks.width; ++c) {
    level_columns_.push_back(blocks.is_factor ? places_[c * stride] : shared_ + c);
  }
  const double* column = problem.data.x + blocks.column * problem.data.stride + first_row;
  if (blocks.is_factor) {
    for (int level = 0; level < blocks.levels(); ++level, column += problem.data.stride) {
      for (int row = 0; row < rows; ++row) {
        if (column[row] != 0) entries_.push_back({row, level, column[row]});
      }
    }
  } else if (blocks.any()) {
    for (int i = 0; i < blocks.size(); ++i) places_[blocks.indices[i]] = shared_ + i % blocks.width;
    for (int row = 0; row < rows; ++row) {
      entries_.push_back({row, static_cast<int>(column[row]), 1});
    }
  }
}

void LevelJacobian::find(CurvatureEngine& engine, const Vector& weights, const View& seeds) {
  engine.jacobian(weights.data(), seeds, values_.view(), places_.data());
}

}  // namespace bayesmlp
