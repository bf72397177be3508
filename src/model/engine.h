// Evaluates one architecture on one set of rows, for any weights.
#pragma once

#include <memory>

#include "model/architecture.h"
#include "model/data.h"
#include "model/likelihood.h"

namespace bayesmlp {

// An engine keeps its own packed copy of the rows and all its working memory, so no call
// allocates. It serves one thread at a time. Matrices are column-major.
class Engine {
 public:
  virtual ~Engine() = default;

  // The error of given outputs, rows x outputs, summed over rows with their case weights.
  virtual double error_of(const double* outputs, const Likelihood& likelihood) = 0;

  // Returns the error under these weights, and writes its gradient.
  virtual double gradient(const double* weights, const Likelihood& likelihood, double* gradient) = 0;

  // A layer's values, rows x units; for the output layer, before the output function.
  virtual void values(const double* weights, int layer, double* values) = 0;
};

enum class Precision { kSingle, kDouble };

// For the active instruction set. `family` is fixed; a Likelihood supplies its parameters.
std::unique_ptr<Engine> make_engine(const Architecture& architecture, const std::string& family,
                                    const Data& data, Precision precision = Precision::kDouble);

}  // namespace bayesmlp
