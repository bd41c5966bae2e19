#include "base/deadline.h"
#include "base/simd.h"
#include "bindings/arrays.h"

PYBIND11_MODULE(_core, module) {
    using namespace sketchdet;
    module.doc() = "The C++ kernels. interface.py describes them.";
    module.def("instruction_set", &target_name);
    module.def("set_time_limit", [](std::optional<double> seconds) {
        constexpr double longest = 1e6; // Keeps the sum within the clock's range.
        Deadline& deadline = Deadline::of_this_thread() = {};
        if (seconds && *seconds < longest)
            deadline.when =
                Deadline::Clock::now() + std::chrono::duration_cast<Deadline::Clock::duration>(
                                             std::chrono::duration<double>(std::max(*seconds, 0.0)));
    });
    // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
    pybind11::register_local_exception_translator([](std::exception_ptr error) {
        try {
            if (error) std::rethrow_exception(error);
        } catch (const TimedOut& late) {
            pybind11::set_error(PyExc_TimeoutError, late.what());
        }
    });
    bindings::bind_boundaries(module);
    bindings::bind_contours(module);
    bindings::bind_propose(module);
    bindings::bind_match(module);
    bindings::bind_trace(module);
    bindings::bind_review(module);
    bindings::bind_kernels(module);
    bindings::bind_exact(module);
    bindings::bind_exact_search(module);
    bindings::bind_cut(module);
    bindings::bind_inspect(module);
    bindings::bind_appearance(module);
    bindings::bind_alike(module);
}
