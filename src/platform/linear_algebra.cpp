#include "platform/linear_algebra.h"

#include <algorithm>

#include "platform/aligned_buffer.h"
#include "platform/tasks.h"

#define BAYESMLP_KERNEL "kernels/linear_algebra_kernel.h"
#include "platform/for_each_instruction_set.h"

namespace bayesmlp {

double dot(const double* const a, const double* const b, const std::size_t size) {
  return BAYESMLP_DISPATCH(dot_kernel)(a, b, size);
}

void add_scaled(const double factor, const double* const a, double* const out,
                const std::size_t size) {
  BAYESMLP_DISPATCH(add_scaled_kernel)(factor, a, out, size);
}

void add_products(const double factor, const double* const a, const double* const b,
                  double* const out, const std::size_t size) {
  BAYESMLP_DISPATCH(add_products_kernel)(factor, a, b, out, size);
}

void add_product(const double factor, const ConstView& a, const ConstView& b, const View& out,
                 const Part part) {
  BAYESMLP_DISPATCH(add_product_kernel)(factor, a, b, out, part);
}

}  // namespace bayesmlp
