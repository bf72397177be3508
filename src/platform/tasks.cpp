#include "platform/tasks.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "platform/crew.h"

namespace bayesmlp {
namespace {

struct Cancelled {};

// Null on any thread but a task's.
thread_local const std::atomic<bool>* own_run_cancelled = nullptr;
thread_local std::atomic<double>* own_progress = nullptr;
// Also null within a shared part, whose own work is not shared further.
thread_local Crew* own_crew = nullptr;
thread_local int own_member = 0;

}  // namespace

void check_cancelled() {
  if (own_run_cancelled != nullptr && *own_run_cancelled) throw Cancelled();
}

void report_progress(const double fraction) {
  if (own_progress != nullptr) *own_progress = fraction;
}

void share_work(const int count, const Task& part) {
  if (own_crew == nullptr || count < 2) {
    for (int index = 0; index < count; ++index) part(index);
    return;
  }
  Crew* const crew = std::exchange(own_crew, nullptr);
  try {
    crew->share(own_member, count, part);
  } catch (...) {
    own_crew = crew;
    throw;
  }
  own_crew = crew;
}

void run_tasks(const int tasks, const int threads, const Task& task, const Watcher& watcher) {
  // A helper that has to wait for a processor would only hold its task up.
  const int processors = static_cast<int>(std::thread::hardware_concurrency());
  const int count = std::min(threads, std::max(tasks, processors));
  std::vector<std::atomic<double>> progress(tasks);
  std::atomic<bool> cancelled{false};
  std::atomic<int> next{0};
  Crew crew(count);
  const auto work = [&](const int member) {
    own_run_cancelled = &cancelled;
    own_crew = count > 1 ? &crew : nullptr;
    own_member = member;
    crew.enlist();
    std::exception_ptr failure;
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
      failure = std::current_exception();
    }
    own_crew = nullptr;
    own_progress = nullptr;
    crew.retire();
    if (failure) std::rethrow_exception(failure);
    if (member < processors) crew.help();
  };

  // These futures join their threads when they are destroyed.
  std::vector<std::future<void>> workers;
  try {
    workers.reserve(count);
    for (int i = 0; i < count; ++i) workers.push_back(std::async(std::launch::async, work, i));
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
