// Shapley values of a network's inputs, by sampled orders (Strumbelj and Kononenko 2014).
#pragma once

#include <memory>

#include "model/likelihood.h"
#include "platform/matrix.h"
#include "predict/response_scale.h"

namespace bayesmlp {

// A walk goes from its start to the row that is explained, one term at a time, and credits each
// term with the change that it makes to the outputs.
struct Walks {
  ConstView starts;         // inputs x walks
  std::vector<int> orders;  // terms x walks
  std::vector<int> owners;  // each input's term
  int terms;
};

// What turns one network's outputs into the flexible family's mean. The walks' last terms may lie
// outside the network, and add to its first output.
struct MeanScale {
  const ResponseScale& scale;
  Likelihood likelihood;
  ConstView added;                     // rows x those terms
  ConstView added_at_starts;           // the same for some other rows
  const std::vector<int>& start_rows;  // each walk's among those
};

// Keeps its working memory, and must not outlive the architecture or the walks.
class Walker {
 public:
  virtual ~Walker() = default;

  // Writes the mean credits over the walks from `first` up to `end`: rows x terms x outputs.
  virtual void credits(const double* weights, int first, int end, double* credits) = 0;

  // The same for the mean, as rows x terms, and then a column with its value at the starts.
  virtual void mean_credits(const double* weights, const MeanScale& mean, int first, int end,
                            double* credits) = 0;
};

// `x` is rows x inputs. It and the starts are column-major.
std::unique_ptr<Walker> make_walker(const Architecture& architecture, const ConstView& x,
                                    const Walks& walks);

}  // namespace bayesmlp
