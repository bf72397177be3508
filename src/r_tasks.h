// The kinds of task that R can ask for: a chain, a mode, a start or a fold.
#pragma once

#include "r_convert.h"

namespace bayesmlp {

// All of these outlive the task, but only the problem and the stream are for its Work.
struct Assignment {
  const Problem& problem;
  const Rcpp::List& settings;
  const Rcpp::List& task;
  Random& random;
};

// A task is read on R's thread, its Work is done on another, and its Result is converted on R's
// thread again. So neither of those may hold an R object.
using Result = std::function<Rcpp::RObject()>;
using Work = std::function<Result()>;

Work chain_task(const Assignment& given);
Work descent_task(const Assignment& given);
Work rung_task(const Assignment& given);
Work prior_task(const Assignment& given);
Work laplace_task(const Assignment& given);
Work field_task(const Assignment& given);
Work energy_task(const Assignment& given);
Work decay_path_task(const Assignment& given);
Work pruning_task(const Assignment& given);
Work retraining_task(const Assignment& given);

}  // namespace bayesmlp
