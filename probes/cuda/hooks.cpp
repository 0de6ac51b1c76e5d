// Binds the real driver, and puts together the table of hooks that the front and cuGetProcAddress hand out.
#include <dlfcn.h>
#include <pthread.h>

#include "probes/cuda/contexts.h"
#include "probes/cuda/displacement.h"
#include "probes/cuda/memory.h"
#include "probes/cuda/pools.h"
#include "probes/cuda/virtual_memory.h"

namespace testberth::probe::cuda {
namespace {

Calls inner{};  // the hooks that count
Calls outer{};  // around them, those that note errors
std::atomic<Result> last_told = kSuccess;

// The codes that say something of the device. Most are sticky: every later call returns them too.
bool tells_of_device(Result code) {
  return code == 46 || code == 214 || code == 220 || code == 700 || code == 702 || code == 710 ||
         (code >= 714 && code <= 719) || (code >= 805 && code <= 810);
}

template <auto kCall, class... Arguments>
Result noting_errors(Arguments... arguments) {
  const Result result = (inner.*kCall)(arguments...);
  if (result != kSuccess && tells_of_device(result) && last_told.exchange(result) != result)
    tell_runner(Api::kCuda, Topic::kError, result);
  return result;
}

Result initialise(unsigned flags) {
  Card::begin_counting();
  return driver.cuInit(flags);
}

// The driver has chosen the variant. An address that is not known, such as a future one's, is left alone.
template <auto kCall, class... Rest>
Result look_up(const char* name, void** found, Rest... rest) {
  const Result result = (driver.*kCall)(name, found, rest...);
  if (result != kSuccess || found == nullptr || *found == nullptr) return result;
#define SWAP(call, parameters, arguments) \
  if (*found == reinterpret_cast<void*>(driver.call)) *found = reinterpret_cast<void*>(outer.call);
  TESTBERTH_CUDA_HOOKS(SWAP)
#undef SWAP
  return result;
}

template <auto kCall, class... Arguments>
Result timed(Arguments... arguments) {
  Context context = nullptr;
  const Card* card = driver.cuCtxGetCurrent(&context) == kSuccess ? card_of(context) : nullptr;
  const auto wait = [&] { return (driver.*kCall)(arguments...); };
  const Result result = card == nullptr ? wait() : card->meter().timed(wait);
  recount_pools();
  return result;
}

void intercept_waits(Calls& hooks) {
  hooks.cuCtxSynchronize = timed<&Calls::cuCtxSynchronize>;
  hooks.cuCtxSynchronize_v2 = timed<&Calls::cuCtxSynchronize_v2>;
  hooks.cuStreamSynchronize = timed<&Calls::cuStreamSynchronize>;
  hooks.cuStreamSynchronize_ptsz = timed<&Calls::cuStreamSynchronize_ptsz>;
  hooks.cuEventSynchronize = timed<&Calls::cuEventSynchronize>;
  hooks.cuMemcpy = timed<&Calls::cuMemcpy>;
  hooks.cuMemcpy_ptds = timed<&Calls::cuMemcpy_ptds>;
  hooks.cuMemcpyDtoH_v2 = timed<&Calls::cuMemcpyDtoH_v2>;
  hooks.cuMemcpyDtoH_v2_ptds = timed<&Calls::cuMemcpyDtoH_v2_ptds>;
}

// With the C library's own dlsym. One that is preloaded would answer with its hooks, which call us again.
void bind_driver(void* library) {
  void* libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  auto find = reinterpret_cast<decltype(&dlsym)>(dlvsym(libc, "dlsym", "GLIBC_2.34"));
  if (find == nullptr) find = dlsym;
#define BIND(call, parameters, arguments) driver.call = reinterpret_cast<decltype(driver.call)>(find(library, #call));
  TESTBERTH_CUDA_HOOKS(BIND)
  TESTBERTH_CUDA_QUERIES(BIND)
#undef BIND
}

// The child of a fork has none of its parent's GPU memory.
void start_over() {
  forget_contexts();
  forget_memory();
  forget_pools();
  forget_virtual_memory();
}

void set_up() {
  void* library = dlopen(kDriverLink, RTLD_LAZY | RTLD_NOLOAD);
  bind_driver(library);
  inner.cuInit = initialise;
  inner.cuGetProcAddress = look_up<&Calls::cuGetProcAddress>;
  inner.cuGetProcAddress_v2 = look_up<&Calls::cuGetProcAddress_v2>;
  for (const auto intercept : {intercept_sizes, intercept_contexts, intercept_memory, intercept_pools,
                               intercept_virtual_memory, intercept_waits})
    intercept(inner);
#define WRAP(call, parameters, arguments) outer.call = noting_errors<&Calls::call>;
  TESTBERTH_CUDA_HOOKS(WRAP)
#undef WRAP
  pthread_atfork(nullptr, nullptr, start_over);
  if (displaces_another_library(library)) tell_runner(Api::kCuda, Topic::kInTheWay, 0);
  dlerror();  // NOLINT(concurrency-mt-unsafe): it is the thread's own. The program must not find a failure of ours
              // there.
}

}  // namespace

const Calls* testberth_cuda_hooks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, set_up);
  return &outer;
}

}  // namespace testberth::probe::cuda
