#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

#ifndef _WIN32
#include <unistd.h>
#endif

namespace sketchdet {
namespace {

// A helper waits this long for the next stage of the same call, and then ends. So no thread outlives
// a call by much, and there is no pool to shut down or to lose in a fork.
constexpr std::chrono::microseconds linger{400};

struct Job {
    Job(int tasks, int helpers, const std::function<void(int)>& body)
        : count(tasks), task(&body), seats(helpers) {}

    int count;
    const std::function<void(int)>* task; // Valid until `done` reaches `count`.
    std::atomic<int> seats, next = 0, done = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr error;

    void work() {
        for (int i = next++; i < count; i = next++) {
            try {
                if (!failed) (*task)(i);
            } catch (...) {
                if (!failed.exchange(true)) error = std::current_exception();
            }
            ++done;
        }
    }
};

long process_id() {
#ifdef _WIN32
    return 0;
#else
    return getpid();
#endif
}

// The helpers of one calling thread.
struct Crew {
    long process = process_id();
    std::mutex mutex;
    std::shared_ptr<Job> job;
    std::atomic<unsigned> posted = 0;
    std::atomic<int> helpers = 0;
};

void help(const std::shared_ptr<Crew>& crew, unsigned seen) {
    using Clock = std::chrono::steady_clock;
    for (auto deadline = Clock::now() + linger; crew->posted != seen || Clock::now() < deadline;) {
        if (crew->posted == seen) {
            std::this_thread::yield();
            continue;
        }
        std::unique_lock lock(crew->mutex);
        seen = crew->posted;
        const std::shared_ptr<Job> job = crew->job;
        lock.unlock();
        if (job->seats-- <= 0) continue;
        job->work();
        deadline = Clock::now() + linger;
    }
    --crew->helpers;
}

} // namespace

void parallel_for(int count, int threads, const std::function<void(int)>& task) {
    const int helpers = std::max(std::min(threads, count), 1) - 1;
    if (helpers == 0) {
        for (int i = 0; i < count; ++i) task(i);
        return;
    }
    thread_local std::shared_ptr<Crew> crew;
    if (!crew || crew->process != process_id()) crew = std::make_shared<Crew>();
    const auto job = std::make_shared<Job>(count, helpers, task);
    std::unique_lock lock(crew->mutex);
    crew->job = job;
    const unsigned before = crew->posted++;
    lock.unlock();
    // Counted once: on a busy machine, helpers can end as fast as new ones start.
    for (int missing = helpers - crew->helpers; missing > 0; --missing) {
        try {
            std::thread(help, crew, before).detach();
            ++crew->helpers;
        } catch (const std::system_error&) {
            break; // The caller does whatever no helper takes.
        }
    }
    job->work();
    while (job->done < count) std::this_thread::yield();
    if (job->error) std::rethrow_exception(job->error);
}

} // namespace sketchdet
