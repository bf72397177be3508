// Subnormal numbers take Intel's cores many times as long as others. In single precision they are
// the derivatives of rows that a network is already sure of, and count for nothing.
#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace bayesmlp {

// While one lives, this thread's results that would be subnormal are zero.
class FlushSubnormals {
 public:
#ifdef __SSE2__
  explicit FlushSubnormals(const bool active) : before_(_mm_getcsr()) {
    if (active) _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON);
  }
  ~FlushSubnormals() { _mm_setcsr(before_); }
#else
  explicit FlushSubnormals(bool /*active*/) {}
#endif
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

#ifdef __SSE2__
 private:
  const unsigned int before_;
#endif
};

}  // namespace bayesmlp
