// Cuts many rows into shards, on which threads can work side by side. The cuts depend on the rows
// alone, and sums are taken in the shards' order, so no result depends on the threads.
#pragma once

#include "model/engine.h"

namespace bayesmlp {

// Where each shard starts, and the end. There are at `most` so many shards.
std::vector<int> shard_bounds(int rows, int most = 64);

// How a shard's engine relates to the whole.
struct Shard {
  std::ptrdiff_t stride;  // between the columns of the outputs and values in its calls
  bool streams;           // whether it packs each block anew, to spare a copy of its rows
};

// Each takes an engine for every shard of shard_bounds(rows). `size` is that of a gradient.
std::unique_ptr<Engine> join_shards(std::vector<std::unique_ptr<Engine>> engines, int rows,
                                    int size);
std::unique_ptr<SplitEngine> join_shards(std::vector<std::unique_ptr<SplitEngine>> engines,
                                         int rows, int size, int coefficients);

}  // namespace bayesmlp
