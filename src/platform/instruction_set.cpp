#include "platform/instruction_set.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace bayesmlp {
namespace {

std::atomic<InstructionSet>& active() {
  static std::atomic<InstructionSet> set{
      static_cast<InstructionSet>(supported_instruction_sets().size() - 1)};
  return set;
}

}  // namespace

std::vector<std::string> supported_instruction_sets() {
  std::vector<std::string> names{"baseline"};
#ifdef BAYESMLP_WIDE_VECTORS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    names.emplace_back("avx2");
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
      names.emplace_back("avx512");
    }
  }
#endif
  return names;
}

InstructionSet active_instruction_set() { return active(); }

void use_instruction_set(const std::string& name) {
  const std::vector<std::string> names = supported_instruction_sets();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw std::invalid_argument("This processor cannot run the instruction set " + name + ".");
  }
  active() = static_cast<InstructionSet>(found - names.begin());
}

}  // namespace bayesmlp
