// Compiles the header named by BAYESMLP_KERNEL once per instruction set, each time in that set's
// namespace and after simd.h. Kernel headers therefore have no include guard. Whatever else they
// need must be included first: library code compiled here could leak wide instructions to callers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "platform/instruction_set.h"

#define BAYESMLP_INLINE inline __attribute__((always_inline))
#define BAYESMLP_UNROLL _Pragma("GCC unroll 16")

namespace bayesmlp::baseline {
constexpr int kVectorBytes = 16;
#include "platform/simd.h"
#include BAYESMLP_KERNEL
}  // namespace bayesmlp::baseline

#ifdef BAYESMLP_WIDE_VECTORS

// GCC on Windows aligns the stack to 16 bytes only, and then spills wide registers with moves that
// need more (GCC bug 54412). These macros make the assembler write the unaligned moves instead.
#if defined(_WIN32) && !defined(__clang__)
__asm__(
    ".macro vmovaps operands:vararg\n vmovups \\operands\n.endm\n"
    ".macro vmovapd operands:vararg\n vmovupd \\operands\n.endm\n"
    ".macro vmovdqa operands:vararg\n vmovdqu \\operands\n.endm\n"
    ".macro vmovdqa32 operands:vararg\n vmovdqu32 \\operands\n.endm\n"
    ".macro vmovdqa64 operands:vararg\n vmovdqu64 \\operands\n.endm\n");
#endif

#define BAYESMLP_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BAYESMLP_BEGIN_TARGET(features) \
  BAYESMLP_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define BAYESMLP_END_TARGET BAYESMLP_PRAGMA(clang attribute pop)
#else
#define BAYESMLP_BEGIN_TARGET(features) \
  BAYESMLP_PRAGMA(GCC push_options) BAYESMLP_PRAGMA(GCC target(features))
#define BAYESMLP_END_TARGET BAYESMLP_PRAGMA(GCC pop_options)
#endif

BAYESMLP_BEGIN_TARGET("avx2,fma")
namespace bayesmlp::avx2 {
constexpr int kVectorBytes = 32;
#include "platform/simd.h"
#include BAYESMLP_KERNEL
}  // namespace bayesmlp::avx2
BAYESMLP_END_TARGET

BAYESMLP_BEGIN_TARGET("avx2,fma,avx512f,avx512dq")
namespace bayesmlp::avx512 {
constexpr int kVectorBytes = 64;
#include "platform/simd.h"
#include BAYESMLP_KERNEL
}  // namespace bayesmlp::avx512
BAYESMLP_END_TARGET

#endif
