#include "platform/crew.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace bayesmlp {
namespace {

// Longer than the gap between two gradients, since waking a thread can take as long as one.
constexpr std::chrono::microseconds kWakefulness{300};

constexpr std::uint64_t kOneFromFront = std::uint64_t{1} << 32;

bool is_empty(const std::uint64_t untaken) {
  return untaken / kOneFromFront == untaken % kOneFromFront;
}

}  // namespace

void Crew::share(const int member, const int count, const Task& part) {
  Offer& offer = offers_[member];
  offer.part = &part;
  offer.unfinished = count;
  offer.untaken = count;
  wake();
  while (offer.unfinished > 0) {
    if (!take_part(offer, End::kFront)) std::this_thread::yield();
  }
  if (offer.failure) std::rethrow_exception(std::exchange(offer.failure, nullptr));
}

bool Crew::take_part(Offer& offer, const End end) {
  const bool front = end == End::kFront;
  std::uint64_t untaken = offer.untaken;
  do {
    if (is_empty(untaken)) return false;
  } while (
      !offer.untaken.compare_exchange_weak(untaken, front ? untaken + kOneFromFront : untaken - 1));
  try {
    (*offer.part)(static_cast<int>(front ? untaken / kOneFromFront : untaken % kOneFromFront - 1));
  } catch (...) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!offer.failure) offer.failure = std::current_exception();
  }
  --offer.unfinished;
  return true;
}

bool Crew::has_offers() const {
  return std::any_of(offers_.begin(), offers_.end(),
                     [](const Offer& offer) { return !is_empty(offer.untaken); });
}

void Crew::wake() {
  if (sleepers_ == 0) return;
  const std::lock_guard<std::mutex> lock(mutex_);
  changed_.notify_all();
}

void Crew::retire() {
  if (--busy_ == 0) wake();
}

void Crew::help() {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point useful; busy_ > 0;) {
    for (Offer& offer : offers_) {
      while (take_part(offer, End::kBack)) useful = Clock::now();
    }
    if (Clock::now() - useful < kWakefulness) {
      std::this_thread::yield();
      continue;
    }
    std::unique_lock<std::mutex> lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, [&] { return busy_ == 0 || has_offers(); });
    --sleepers_;
    useful = Clock::now();
  }
}

}  // namespace bayesmlp
