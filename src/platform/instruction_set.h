// Which vector instructions the kernels use on this machine.
#pragma once

#include <string>
#include <vector>

#ifdef __x86_64__
#define BAYESMLP_WIDE_VECTORS
#endif

namespace bayesmlp {

enum class InstructionSet { kBaseline, kAvx2, kAvx512 };

// Names of the sets that this processor can run, narrowest first.
std::vector<std::string> supported_instruction_sets();

// The widest supported set, unless use_instruction_set() chose another.
InstructionSet active_instruction_set();

// Lets tests and benchmarks run every path. Throws if the processor lacks the set.
void use_instruction_set(const std::string& name);

}  // namespace bayesmlp

// The active version of a function that for_each_instruction_set.h has compiled.
#ifdef BAYESMLP_WIDE_VECTORS
#define BAYESMLP_DISPATCH(function)                                       \
  (active_instruction_set() == InstructionSet::kAvx512 ? avx512::function \
   : active_instruction_set() == InstructionSet::kAvx2 ? avx2::function   \
                                                       : baseline::function)
#else
#define BAYESMLP_DISPATCH(function) baseline::function
#endif
