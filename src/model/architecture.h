// The shape of a network and the place of each weight in the flat vector.
#pragma once

#include <string>
#include <vector>

namespace bayesmlp {

using Vector = std::vector<double>;

// Each unit owns `stride` adjacent weights: its bias, its incoming weights, then any skip weights.
// This is the order of the nnet package.
struct Layer {
  int inputs;
  int units;
  int skips;
  int first;
  int stride;
};

class Architecture {
 public:
  // Without a hidden layer the inputs already reach the outputs, and `skip` adds nothing.
  Architecture(const int inputs, const std::vector<int>& hidden, const int outputs,
               std::string activation, const bool skip)
      : activation_(std::move(activation)) {
    int below = inputs;
    for (const int units : hidden) {
      add_layer(below, units, 0);
      below = units;
    }
    add_layer(below, outputs, skip && !hidden.empty() ? inputs : 0);
  }

  // The hidden layers, then the output layer.
  const std::vector<Layer>& layers() const { return layers_; }
  int hidden_layers() const { return static_cast<int>(layers_.size()) - 1; }
  int inputs() const { return layers_.front().inputs; }
  int outputs() const { return layers_.back().units; }
  int size() const { return size_; }
  const std::string& activation() const { return activation_; }

 private:
  void add_layer(const int inputs, const int units, const int skips) {
    const int stride = 1 + inputs + skips;
    layers_.push_back({inputs, units, skips, size_, stride});
    size_ += units * stride;
  }

  std::string activation_;
  std::vector<Layer> layers_;
  int size_ = 0;
};

}  // namespace bayesmlp
