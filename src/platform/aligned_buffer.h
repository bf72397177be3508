// Zeroed memory that the widest vectors can use.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace bayesmlp {

class AlignedBuffer {
 public:
  explicit AlignedBuffer(const std::size_t bytes = 0) : storage_(bytes + kAlignment) {}

  // Aligned by hand: the aligned operator new is missing from older macOS targets.
  void* data() {
    void* start = storage_.data();
    std::size_t space = storage_.size();
    return std::align(kAlignment, space - kAlignment, start, space);
  }

 private:
  static constexpr std::size_t kAlignment = 64;
  std::vector<char> storage_;
};

}  // namespace bayesmlp
