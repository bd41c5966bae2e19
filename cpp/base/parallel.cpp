#include "base/parallel.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/deadline.h"

#ifndef _WIN32
#include <unistd.h>
#endif

namespace sketchdet {
namespace {

// A helper thread waits this long for the next stage of the same call, and then ends. So no thread outlives a
// call by much, and there is no pool to shut down or to lose in a fork.
constexpr std::chrono::microseconds linger{400};
constexpr int most_threads = 256;

// One call of `parallel_for`. Each thread has a seat, and each seat has a run of consecutive tasks. A thread
// takes from another's run only when it has finished its own. This keeps a band of a picture with one core
// from stage to stage, which matters because moving a cache line between cores can take as long as a thousand
// instructions.
struct Job {
    struct alignas(128) Run {
        // The next task in the high 32 bits, and the run's end in the low 32.
        std::atomic<std::uint64_t> span;

        // The owner takes from the front, and others from the back. Gives -1 when no task is left.
        int take(bool front) {
            for (std::uint64_t seen = span;;) {
                const auto next = static_cast<int>(seen >> 32), end = static_cast<int>(seen & 0xFFFFFFFF);
                if (next == end) return -1;
                if (span.compare_exchange_weak(seen, front ? seen + (std::uint64_t{1} << 32) : seen - 1))
                    return front ? next : end - 1;
            }
        }
    };

    Job(int tasks, int seats, const std::function<void(int)>& body) : task(&body), runs(seats), left(tasks) {
        const auto edge = [&](std::uint64_t seat) { return seat * tasks / seats; };
        for (int seat = 0; seat < seats; ++seat) runs[seat].span = edge(seat) << 32 | edge(seat + 1);
    }

    const std::function<void(int)>* task; // Valid until `left` reaches 0.
    const Deadline deadline = Deadline::of_this_thread();
    std::vector<Run> runs;
    std::atomic<bool> failed = false;
    std::exception_ptr error;
    std::atomic<int> left;

    void work(std::size_t seat) {
        int done = 0;
        for (std::size_t k = 0; k < runs.size(); ++k) {
            Run& run = runs[(seat + k) % runs.size()];
            for (int i = run.take(k == 0); i >= 0; i = run.take(k == 0), ++done) {
                try {
                    if (failed) continue;
                    deadline.check();
                    (*task)(i);
                } catch (...) {
                    if (!failed.exchange(true)) error = std::current_exception();
                }
            }
        }
        if (done > 0) left -= done;
    }
};

long process_id() {
#ifdef _WIN32
    return 0;
#else
    return getpid();
#endif
}

// The helper threads of one calling thread.
struct Crew {
    long process = process_id();
    std::mutex mutex;
    std::shared_ptr<Job> job;
    std::atomic<unsigned> posted = 0;
    std::array<std::atomic<bool>, most_threads> seated{};
};

void help(const std::shared_ptr<Crew>& crew, std::size_t seat, unsigned seen) {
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
        if (seat >= job->runs.size()) continue;
        Deadline::of_this_thread() = {job->deadline.when};
        job->work(seat);
        deadline = Clock::now() + linger;
    }
    crew->seated[seat] = false;
}

} // namespace

void parallel_for(int count, int threads, const std::function<void(int)>& task) {
    const int seats = std::min({threads, count, most_threads});
    if (seats <= 1) {
        const Deadline deadline = Deadline::of_this_thread();
        for (int i = 0; i < count; ++i) {
            deadline.check();
            task(i);
        }
        return;
    }
    thread_local std::shared_ptr<Crew> crew;
    if (!crew || crew->process != process_id()) crew = std::make_shared<Crew>();
    const auto job = std::make_shared<Job>(count, seats, task);
    std::unique_lock lock(crew->mutex);
    crew->job = job;
    const unsigned before = crew->posted++;
    lock.unlock();
    for (int seat = 1; seat < seats; ++seat) {
        if (crew->seated[seat]) continue;
        crew->seated[seat] = true;
        try {
            std::thread(help, crew, seat, before).detach();
        } catch (const std::system_error&) {
            crew->seated[seat] = false;
            break; // The caller does whatever no helper takes.
        }
    }
    job->work(0);
    while (job->left > 0) std::this_thread::yield();
    // The crew holds the job until this thread ends. Take the exception out of it, so that a Python exception
    // is not kept alive that long.
    if (job->error) std::rethrow_exception(std::exchange(job->error, nullptr));
}

} // namespace sketchdet
