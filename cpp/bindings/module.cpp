#include "base/simd.h"
#include "bindings/arrays.h"

PYBIND11_MODULE(_core, module) {
    using namespace sketchdet;
    module.doc() = "The C++ kernels. _core.pyi describes them.";
    module.def("instruction_set", &target_name);
    bindings::bind_boundaries(module);
    bindings::bind_propose(module);
    bindings::bind_match(module);
    bindings::bind_trace(module);
    bindings::bind_kernels(module);
}
