// The time by which a thread's kernels must end.
#pragma once

#include <chrono>
#include <stdexcept>

namespace sketchdet {

struct TimedOut : std::runtime_error {
    TimedOut() : std::runtime_error("timeout: the search did not finish in time") {}
};

struct Deadline {
    using Clock = std::chrono::steady_clock;
    Clock::time_point when = Clock::time_point::max();

    // Helper threads have none of their own, so they check a copy of their caller's.
    static Deadline& of_this_thread() {
        thread_local Deadline deadline;
        return deadline;
    }
    void check() const {
        if (when != Clock::time_point::max() && Clock::now() > when) throw TimedOut();
    }
};

} // namespace sketchdet
