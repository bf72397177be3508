// Runs independent tasks on threads that start and end within one call.
#pragma once

#include <functional>

namespace bayesmlp {

// Throws, on a task's thread, once the run has been stopped. Cheap enough for every gradient.
void check_cancelled();

// Records the share of this thread's task that is done.
void report_progress(double fraction);

using Task = std::function<void(int index)>;

// Called on the calling thread, about ten times a second, with the share of the work that is done.
using Watcher = std::function<void(double fraction)>;

// If a task or the watcher throws, the other tasks are cancelled, all threads are joined and the
// exception is passed on.
void run_tasks(int tasks, int threads, const Task& task, const Watcher& watcher);

}  // namespace bayesmlp
