// NVML as its reference describes it under WDDM, for one card. Processes are listed, but never with their memory. The
// card is STAND_IN_NVML_CARD: its UUID, its size and how much of it is used, in MiB, with spaces between.
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

namespace {

struct Card {
  std::string uuid;
  unsigned long long mib = 0;
  unsigned long long used_mib = 0;
};

Card card() {
  Card found;
  const char* text = std::getenv("STAND_IN_NVML_CARD");  // NOLINT(concurrency-mt-unsafe): nothing here changes it
  std::istringstream(text == nullptr ? "" : text) >> found.uuid >> found.mib >> found.used_mib;
  return found;
}

int copy_text(const std::string& text, char* buffer, unsigned size) {
  static_cast<void>(std::snprintf(buffer, size, "%s", text.c_str()));
  return 0;
}

struct Memory {
  unsigned long long total, free, used;
};

struct Process {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance, compute_instance;
};

int the_card = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's names
extern "C" __declspec(dllexport) int nvmlInit_v2() {
  return 0;
}

extern "C" __declspec(dllexport) int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 1;
  return 0;
}

extern "C" __declspec(dllexport) int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** handle) {
  *handle = &the_card;
  return 0;
}

extern "C" __declspec(dllexport) int nvmlDeviceGetName(void* /*card*/, char* name, unsigned size) {
  return copy_text("Stand-in GPU", name, size);
}

extern "C" __declspec(dllexport) int nvmlDeviceGetUUID(void* /*card*/, char* uuid, unsigned size) {
  return copy_text(card().uuid, uuid, size);
}

extern "C" __declspec(dllexport) int nvmlDeviceGetMemoryInfo(void* /*card*/, Memory* memory) {
  const Card now = card();
  *memory = {now.mib << 20U, (now.mib - now.used_mib) << 20U, now.used_mib << 20U};
  return 0;
}

extern "C" __declspec(dllexport) int nvmlDeviceGetGraphicsRunningProcesses_v3(void* /*card*/, unsigned* count,
                                                                              Process* list) {
  constexpr int kInsufficientSize = 7;
  constexpr unsigned kSystem = 4;
  const bool has_room = *count > 0;
  *count = 1;
  if (has_room) *list = {kSystem, ~0ULL, ~0U, ~0U};
  return has_room ? 0 : kInsufficientSize;
}
// NOLINTEND(readability-identifier-naming)
