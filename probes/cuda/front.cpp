// The front: a library named libcuda.so.1 that exports only the hooked calls. It depends on the real driver, where the
// loader finds every other name. The CUDA runtime crashes on an export that the driver lacks, so there is one front
// for each level of driver.
#include "probes/cuda/api.h"

namespace testberth::probe::cuda {
namespace {

// At once, so that no hook takes the loader's lock later.
[[gnu::constructor]] void bind_at_load() {
  testberth_cuda_hooks();
}

}  // namespace

// NOLINTBEGIN(*-macro-parentheses): these are lists
#define EXPORT(name, parameters, arguments)                          \
  extern "C" [[gnu::visibility("default")]] Result name parameters { \
    return testberth_cuda_hooks()->name arguments;                   \
  }
// NOLINTEND(*-macro-parentheses)
// NOLINTBEGIN(*-identifier-naming): the names are NVIDIA's
TESTBERTH_CUDA_12_HOOKS(EXPORT)
#ifdef TESTBERTH_CUDA_13
TESTBERTH_CUDA_13_HOOKS(EXPORT)
#endif
// NOLINTEND(*-identifier-naming)
#undef EXPORT

}  // namespace testberth::probe::cuda
