// What ends a thread's kernels early: a time limit, or an interruption such as Ctrl-C.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <thread>

namespace sketchdet {

struct TimedOut : std::runtime_error {
    TimedOut() : std::runtime_error("timeout: the search did not finish in time") {}
};

struct Deadline {
    using Clock = std::chrono::steady_clock;

    // A long kernel asks its caller now and then whether to go on. Only the calling thread does so.
    struct Interruption {
        static constexpr std::chrono::milliseconds interval{50};
        std::function<void()> poll; // It throws to end the kernel.
        std::thread::id caller = std::this_thread::get_id();
        Clock::time_point due = Clock::now() + interval;
    };

    Clock::time_point when = Clock::time_point::max();
    Interruption* interruption = nullptr;

    // Helper threads take the time limit of their caller.
    static Deadline& of_this_thread() {
        thread_local Deadline deadline;
        return deadline;
    }
    void check() const {
        if (when != Clock::time_point::max() && Clock::now() > when) throw TimedOut();
        if (interruption == nullptr || interruption->caller != std::this_thread::get_id() ||
            Clock::now() < interruption->due)
            return;
        interruption->poll();
        interruption->due = Clock::now() + Interruption::interval;
    }
};

} // namespace sketchdet
