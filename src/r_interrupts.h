// Lets Ctrl-C stop the core's work.
#pragma once

#include <Rcpp/Lightest>

#include "platform/tasks.h"

namespace bayesmlp {

// A Watcher for run_tasks(). Rcpp::checkUserInterrupt() would turn the error of a time limit into
// an interrupt.
inline void check_interrupt(double /*fraction*/) {
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

// Does the work on another thread, while this one watches.
inline void run_interruptibly(const std::function<void()>& work) {
  run_tasks(
      1, 1, [&](int /*index*/) { work(); }, check_interrupt);
}

}  // namespace bayesmlp
