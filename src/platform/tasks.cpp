#include "platform/tasks.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

namespace bayesmlp {
namespace {

struct Cancelled {};

// Null on any thread but a task's.
thread_local const std::atomic<bool>* own_run_cancelled = nullptr;
thread_local std::atomic<double>* own_progress = nullptr;

}  // namespace

void check_cancelled() {
  if (own_run_cancelled != nullptr && *own_run_cancelled) throw Cancelled();
}

void report_progress(const double fraction) {
  if (own_progress != nullptr) *own_progress = fraction;
}

void run_tasks(const int tasks, const int threads, const Task& task, const Watcher& watcher) {
  const int count = std::min(threads, tasks);
  std::vector<std::atomic<double>> progress(tasks);
  std::atomic<bool> cancelled{false};
  std::atomic<int> next{0};
  const auto work = [&] {
    own_run_cancelled = &cancelled;
    try {
      for (int index = next++; index < tasks && !cancelled; index = next++) {
        own_progress = &progress[index];
        task(index);
        report_progress(1);
      }
    } catch (const Cancelled&) {
      cancelled = true;
    } catch (...) {
      cancelled = true;
      throw;
    }
  };

  // These futures join their threads when they are destroyed.
  std::vector<std::future<void>> workers;
  try {
    workers.reserve(count);
    for (int i = 0; i < count; ++i) workers.push_back(std::async(std::launch::async, work));
    for (std::future<void>& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        double done = 0;
        for (const std::atomic<double>& fraction : progress) done += fraction;
        watcher(done / tasks);
      }
      worker.get();
    }
  } catch (...) {
    cancelled = true;
    throw;
  }
}

}  // namespace bayesmlp
