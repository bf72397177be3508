// From R's lists to the core's types. The results may point into the lists, so must not outlive them.
#pragma once

#include <Rcpp/Lightest>

#include "model/problem.h"
#include "platform/tasks.h"

namespace bayesmlp {

Architecture as_architecture(const Rcpp::List& network);

// Reads x and whichever of targets, offsets and weights are there.
Data as_data(const Rcpp::List& rows, const Architecture& architecture);

Problem as_problem(const Rcpp::List& problem);

// Null for NULL. Throws unless the value is that many doubles.
const double* doubles_of(SEXP value, R_xlen_t length);

// Throws unless the value is that many numbers.
Vector vector_of(SEXP value, std::size_t length);

// NULL if the list has no such element.
SEXP element(const Rcpp::List& list, const char* name);

// Lets Ctrl-C stop the tasks, then shows R their progress.
Watcher watcher_of(const Rcpp::Function& show);
void check_interrupt(double fraction);

}  // namespace bayesmlp
