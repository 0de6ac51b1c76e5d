// NVIDIA's devices, through NVML.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "devices/back_ends.h"
#include "devices/back_ends/nvml_api.h"
#include "devices/back_ends/this_system.h"
#include "platform/this_process.h"

namespace testberth::devices::nvml {
namespace {

// A symbol that an old driver lacks answers like a call that the device does not support.
template <class Signature>
struct Call;
template <class Value, class... Arguments>
struct Call<Value(Arguments...)> {
  void* symbol = nullptr;

  Value operator()(Arguments... arguments) const {
    if (symbol != nullptr) return reinterpret_cast<Value (*)(Arguments...)>(symbol)(arguments...);
    if constexpr (std::is_same_v<Value, int>) {
      return kNotSupported;
    } else {
      return "error";
    }
  }
};

std::string text_from(auto fill) {
  std::array<char, kTextSize + 1> text{};
  return fill(text.data(), kTextSize) == kSuccess ? text.data() : "";
}

class Nvml : public BackEnd {
 public:
  Listing list() override {
    const auto library = load_nvml();
    if (!library) return {};
    load_calls(*library);
    unsigned count = 0;
    int result = init_();
    if (result == kSuccess) result = count_(&count);
    if (result != kSuccess)
      return {.problems = {fmt::format("{} cannot be used: {}", library_path(), describe(result))}};
    for (unsigned index = 0; index < count; ++index) add_card(index);
    return listing_;
  }

  std::vector<Reading> read(const std::vector<std::int64_t>& /*ours*/) override {
    std::vector<Reading> readings;
    readings.reserve(handles_.size());
    for (size_t i = 0; i < handles_.size(); ++i) readings.push_back(read_device(handles_[i], listing_.devices[i]));
    return readings;
  }

 private:
  struct ProcessList {
    Call<ListProcesses> call;
    size_t entry_size;
  };

  void load_calls(const platform::SharedLibrary& library) {
#define LOAD(member, name, signature) member##_.symbol = library.symbol(#name);
    TESTBERTH_NVML_CALLS(LOAD)
#undef LOAD
    const bool is_early_535 = library.symbol("nvmlDeviceGetConfComputeMemSizeInfo") != nullptr &&
                              library.symbol("nvmlDeviceGetRunningProcessDetailList") == nullptr;
    for (const char* kind : {"Compute", "Graphics", "MPSCompute"}) {
      for (const auto& [suffix, size] : {std::pair{"_v3", is_early_535 ? kEarly535ProcessSize : kProcessV2Size},
                                         {"_v2", kProcessV2Size},
                                         {"", kProcessV1Size}}) {
        void* symbol = library.symbol(fmt::format("nvmlDeviceGet{}RunningProcesses{}", kind, suffix).c_str());
        if (symbol == nullptr) continue;
        process_lists_.push_back({{symbol}, size});
        break;
      }
    }
  }

  [[nodiscard]] std::string library_path() const {
    const std::string file = platform::SharedLibrary::file_with(init_.symbol);
    return file.empty() ? "NVML" : file;
  }

  [[nodiscard]] std::string describe(int result) const {
    return fmt::format("{} (NVML error {})", error_text_(result), result);
  }

  void add_card(unsigned index) {
    Handle* card = nullptr;
    if (const int result = handle_(index, &card); result != kSuccess) {
      // The count includes cards that a container or Slurm keeps from us.
      if (result != kNoPermission && result != kBlockedByOs)
        listing_.problems.push_back(fmt::format("NVIDIA device {} cannot be opened: {}", index, describe(result)));
      return;
    }
    const Description whole = describe_card(card);
    unsigned mig = 0;
    unsigned pending = 0;
    unsigned slots = 0;
    if (mig_mode_(card, &mig, &pending) != kSuccess || mig != kMigEnabled) return add_device(card, whole);
    mig_slots_(card, &slots);
    // The compute instances of one GPU instance share its memory, so one of them stands for it.
    std::map<unsigned, Handle*> by_gpu_instance;
    for (unsigned slot = 0; slot < slots; ++slot) {
      Handle* instance = nullptr;
      if (mig_handle_(card, slot, &instance) != kSuccess) continue;
      unsigned id = slot;
      mig_instance_(instance, &id);
      const bool is_named =
          value_of(platform::own_environment(), "CUDA_VISIBLE_DEVICES").find(uuid_of(instance)) != std::string::npos;
      if (is_named || !by_gpu_instance.contains(id)) by_gpu_instance[id] = instance;
    }
    for (const auto& [id, instance] : by_gpu_instance)
      add_device(instance, {.family = Family::kCuda, .properties = whole.properties});
  }

  [[nodiscard]] std::string uuid_of(Handle* handle) const {
    return text_from([&](char* text, unsigned size) { return uuid_(handle, text, size); });
  }

  Description describe_card(Handle* card) const {
    Description described{.family = Family::kCuda, .properties = {{"vendor", "nvidia"}}};
    auto& properties = described.properties;
    properties["driver"] = text_from(driver_version_);
    if (int cuda = 0; cuda_version_(&cuda) == kSuccess)
      properties["cuda.version"] = fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10);
    if (int major = 0, minor = 0; capability_(card, &major, &minor) == kSuccess)
      properties["compute-capability"] = fmt::format("{}.{}", major, minor);
    if (Pci pci{}; pci_(card, &pci) == kSuccess) {
      described.pci = parse_pci({pci.bus_id.data(), strnlen(pci.bus_id.data(), pci.bus_id.size())});
      properties["model"] = fmt::format("{:04x}:{:04x}", pci.model & 0xffffU, pci.model >> 16U);
    }
    int mode = 0;
    compute_mode_(card, &mode);
    describe_nvidia_setup(described);
    described.process_slots = mode == kModeExclusiveProcess && !properties.contains("mps") ? 1 : 0;
    described.is_prohibited = mode == kModeProhibited;
    if (mode == kModeExclusiveProcess || described.is_prohibited)
      properties["compute-mode"] = described.is_prohibited ? "prohibited" : "exclusive-process";
    return described;
  }

  void add_device(Handle* handle, Description device) {
    device.name = text_from([&](char* text, unsigned size) { return name_(handle, text, size); });
    device.id = device.selector = uuid_of(handle);
    device.uuid = parse_uuid(device.id);
    device.ordinal = static_cast<int>(handles_.size());
    Memory memory{};
    const int result = read_memory(handle, memory);
    if (result != kSuccess && result != kNotSupported) {
      return listing_.problems.push_back(
          fmt::format("the memory of {} cannot be read: {}", device.name, describe(result)));
    }
    device.bytes = static_cast<Bytes>(memory.total);
    device.shares_host_memory = device.bytes == 0;                     // Jetson and GB10
    if (device.shares_host_memory) device.bytes = installed_memory();  // no cgroup limits it
    device.tells_total = !device.shares_host_memory;
    device.tells_processes = true;
    handles_.push_back(handle);
    listing_.devices.push_back(std::move(device));
  }

  int read_memory(Handle* handle, Memory& memory) const {
    MemoryV2 newer;
    if (memory_v2_(handle, &newer) != kSuccess) return memory_(handle, &memory);
    memory = {newer.total, newer.free, newer.used};
    return kSuccess;
  }

  // The total and the list are two calls, so they are made again if the total moved between.
  Reading read_device(Handle* handle, const Description& device) const {
    Reading reading;
    Memory before{};
    Memory after{};
    int result = read_memory(handle, after);
    for (int tries = 0; tries == 0 || (tries < 3 && before.free != after.free); ++tries) {
      before = after;
      reading.processes = processes_on(handle);
      result = read_memory(handle, after);
    }
    if (!device.tells_total) return reading;
    if (result == kSuccess) {
      // By what is free, since drivers differ on whether their own reserve counts as used.
      reading.used = static_cast<Bytes>(after.total - std::min(after.free, after.total));
    } else {
      reading.problem = describe(result);
      reading.is_gone = result == kGpuIsLost || result == kResetRequired || result == kNotFound;
    }
    return reading;
  }

  // A process that computes and draws is in two lists, each with all of its memory.
  std::vector<ListedProcess> processes_on(Handle* handle) const {
    std::map<unsigned, Bytes> sizes;
    for (const ProcessList& list : process_lists_) {
      for (const Process& process : entries_of(list, handle)) {
        sizes[process.pid] =
            std::max(sizes[process.pid], process.bytes == kNotAvailable ? 0 : static_cast<Bytes>(process.bytes));
      }
    }
    std::vector<ListedProcess> processes;
    for (const auto& [pid, bytes] : sizes) {
      Accounting kept{};
      const bool has_peak = accounting_(handle, pid, &kept) == kSuccess && kept.peak != kNotAvailable;
      processes.push_back({pid, bytes, has_peak ? static_cast<Bytes>(kept.peak) : 0});
    }
    return processes;
  }

  static std::vector<Process> entries_of(const ProcessList& list, Handle* handle) {
    constexpr unsigned kSlack = 64;  // the list may grow between two calls
    std::vector<std::uint64_t> buffer;
    unsigned count = 0;
    int result = kInsufficientSize;
    for (int tries = 0; tries < 5 && result == kInsufficientSize; ++tries) {
      count += kSlack;
      buffer.assign(count * kEarly535ProcessSize / sizeof(std::uint64_t), 0);
      result = list.call(handle, &count, buffer.data());
    }
    std::vector<Process> entries(result == kSuccess ? count : 0);
    for (size_t i = 0; i < entries.size(); ++i)
      std::memcpy(&entries[i], &buffer.at(i * list.entry_size / sizeof(std::uint64_t)), sizeof(Process));
    return entries;
  }

#define DECLARE(member, name, signature) Call<signature> member##_;
  TESTBERTH_NVML_CALLS(DECLARE)
#undef DECLARE
  std::vector<ProcessList> process_lists_;
  std::vector<Handle*> handles_;
  Listing listing_;
};

}  // namespace
}  // namespace testberth::devices::nvml

std::unique_ptr<testberth::devices::BackEnd> testberth::devices::open_nvml() {
  return std::make_unique<nvml::Nvml>();
}
