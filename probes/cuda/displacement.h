#pragma once

namespace testberth::probe::cuda {

// Whether this process would have loaded another libcuda.so.1 than the one behind the front, such as a mock on its
// RUNPATH. `driver` is the real one's handle.
bool displaces_another_library(void* driver);

}  // namespace testberth::probe::cuda
