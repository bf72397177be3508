// Lets the threads that have no task left help those that have.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

#include "platform/tasks.h"

namespace bayesmlp {

// Each member, numbered from zero, is one thread.
class Crew {
 public:
  explicit Crew(const int members) : offers_(members) {}

  // As share_work(), from a busy member.
  void share(int member, int count, const Task& part);

  // A member is busy between these two.
  void enlist() { ++busy_; }
  void retire();

  // Takes others' parts until none is busy.
  void help();

 private:
  // Its owner takes parts from the front and helpers from the back, so that a thread tends to get
  // those that are still in its cache.
  struct Offer {
    std::atomic<std::uint64_t> untaken{0};  // the first part, shifted by 32 bits, plus the end
    std::atomic<int> unfinished{0};
    const Task* part = nullptr;
    std::exception_ptr failure;
  };

  enum class End { kFront, kBack };

  // False if there was no part to take.
  bool take_part(Offer& offer, End end);
  bool has_offers() const;
  void wake();

  std::vector<Offer> offers_;
  std::atomic<int> busy_{0};
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace bayesmlp
