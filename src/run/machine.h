#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "attempt/cuda_front.h"
#include "devices/outside_use.h"
#include "model/peer.h"
#include "run/gpu_watch.h"

namespace testberth::run {

// The machine's devices, and how much of each others hold: programs that a driver or the kernel counts, and other runs
// in the ledger.
class Machine {
 public:
  struct Links {
    std::function<void(Event)> emit;
    std::function<devices::UseByAttempt()> own_host_use;
    GpuWatch::Links watch;
  };

  virtual ~Machine() = default;

  virtual void announce_host() = 0;

  // Emits the other devices. Returns the APIs whose probe was seen to load.
  virtual std::set<Gauge> discover() = 0;

  // After discover(). Null if the tests get no CUDA probe.
  virtual attempt::CudaFront* cuda_front() = 0;

  // Adds the device if it is new.
  virtual DeviceId device_for(const probe::DeviceFacts& facts) = 0;
  [[nodiscard]] virtual const devices::DeviceList& devices() const = 0;

  // Whether a driver keeps telling how full the device is.
  [[nodiscard]] virtual bool watches(DeviceId device) const = 0;

  // Takes new readings. `sample_attempts` is called in between, which keeps the run's own use apart from others'.
  virtual void look(const std::function<void()>& sample_attempts) = 0;
  virtual void look_at_gpus() = 0;

  // The kernel's count of OOM kills: as last read, or read now.
  virtual std::int64_t oom_kills(bool fresh) = 0;

  // The pools whose outside use has changed.
  virtual std::vector<PoolSeen> changes(const std::vector<Peer>& peers) = 0;

  // Whether a device that was lost works again. The function loads its driver anew, which blocks, on any thread.
  [[nodiscard]] virtual std::function<bool()> check_of(DeviceId device) const = 0;
};

}  // namespace testberth::run
