// Runs independent tasks on several threads. Tasks write disjoint outputs, so results do not depend
// on how many threads there are.
#pragma once

#include <functional>

namespace sketchdet {

// Calls task(0) ... task(count - 1), and rethrows the first exception. No task starts after the calling
// thread's deadline. Neighbouring tasks tend to run on one thread, which is the same from call to call.
void parallel_for(int count, int threads, const std::function<void(int)>& task);

} // namespace sketchdet
