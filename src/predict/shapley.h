// Shapley values of a network's inputs, by sampled orders (Strumbelj and Kononenko 2014).
#pragma once

#include <memory>

#include "model/architecture.h"
#include "platform/matrix.h"

namespace bayesmlp {

// A walk goes from its start to the row that is explained, one term at a time, and credits each
// term with the change that it makes to the outputs.
struct Walks {
  ConstView starts;         // inputs x walks
  std::vector<int> orders;  // terms x walks
  std::vector<int> owners;  // each input's term
  int terms;
};

// Keeps its working memory, and must not outlive the architecture or the walks.
class Walker {
 public:
  virtual ~Walker() = default;

  // Writes the mean credits over the walks from `first` up to `end`: rows x terms x outputs.
  virtual void credits(const double* weights, int first, int end, double* credits) = 0;
};

// `x` is rows x inputs. It and the starts are column-major.
std::unique_ptr<Walker> make_walker(const Architecture& architecture, const ConstView& x,
                                    const Walks& walks);

}  // namespace bayesmlp
