#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "attempt/cuda_front.h"
#include "devices/host_memory.h"
#include "devices/outside_use.h"
#include "model/peer.h"
#include "run/gpu_watch.h"
#include "run/installation.h"
#include "run/request.h"

namespace testberth::run {

devices::DeviceDiscovery begin_discovery(const Installation& installation, Environment environment,
                                         const std::filesystem::path& cache_folder);

// The machine's devices, and how much of each others hold: programs that the driver or the kernel counts, and other
// runs in the ledger.
class Machine {
 public:
  struct Links {
    std::function<void(Event)> emit;
    std::function<devices::UseByAttempt()> own_host_use;
    GpuWatch::Links watch;
  };

  // Begins to look for GPUs, which takes a while.
  Machine(process::EventLoop& loop, const Installation& installation, const Request& request, Links links);

  void announce_host() { announce(kHost); }

  // Emits the other devices. Returns the APIs whose probe was seen to load.
  std::set<Gauge> discover();

  // After discover(). Null if the tests get no CUDA probe.
  attempt::CudaFront* cuda_front() { return cuda_front_ ? &*cuda_front_ : nullptr; }

  DeviceId device_for(const probe::DeviceFacts& facts);
  [[nodiscard]] const devices::DeviceList& devices() const { return list_; }
  [[nodiscard]] bool watches(DeviceId device) const { return gpus_ && gpus_->watches(device); }

  // Takes new readings. `sample_attempts` is called in between, which keeps the run's own use apart from others'.
  void look(const std::function<void()>& sample_attempts);
  void look_at_gpus();

  std::int64_t oom_kills(bool fresh);

  // The pools whose outside use has changed.
  std::vector<PoolSeen> changes(const std::vector<Peer>& peers);

  // Whether a device that was lost works again. The function loads its driver anew, which blocks, on any thread.
  [[nodiscard]] std::function<bool()> check_of(DeviceId device) const;

 private:
  DeviceId announce(DeviceId device);
  void set_up_cuda_probe();
  void warn_of_what_cannot_work(const devices::Inventory& inventory) const;

  process::EventLoop& loop_;
  const Request& request_;
  const Installation& installation_;
  Links links_;
  devices::HostMemory host_;
  Bytes host_used_outside_ = 0;
  devices::DeviceList list_;
  std::optional<devices::DeviceDiscovery> discovery_;
  std::optional<attempt::CudaFront> cuda_front_;
  std::optional<GpuWatch> gpus_;
  std::vector<PoolSeen> told_;
  std::int64_t oom_kills_;
};

}  // namespace testberth::run
