#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "devices/host_memory.h"
#include "run/installation.h"
#include "run/machine.h"
#include "run/request.h"

namespace testberth::run {

devices::DeviceDiscovery begin_discovery(const Installation& installation, Environment environment,
                                         const std::filesystem::path& cache_folder);

// The machine that this process runs on, as its kernel and its drivers show it.
class LocalMachine final : public Machine {
 public:
  // Begins to look for GPUs, which takes a while.
  LocalMachine(platform::EventLoop& loop, const Installation& installation, const Request& request, Links links);

  void announce_host() override { announce(kHost); }
  std::set<Gauge> discover() override;
  attempt::CudaFront* cuda_front() override { return cuda_front_ ? &*cuda_front_ : nullptr; }
  DeviceId device_for(const probe::DeviceFacts& facts) override;
  [[nodiscard]] const devices::DeviceList& devices() const override { return list_; }
  [[nodiscard]] bool watches(DeviceId device) const override { return gpus_ && gpus_->watches(device); }
  void look(const std::function<void()>& sample_attempts) override;
  void look_at_gpus() override;
  std::int64_t oom_kills(bool fresh) override;
  std::vector<PoolSeen> changes(const std::vector<Peer>& peers) override;
  [[nodiscard]] std::function<bool()> check_of(DeviceId device) const override;

 private:
  DeviceId announce(DeviceId device);
  void set_up_cuda_probe();
  void warn_of_what_cannot_work(const devices::Inventory& inventory) const;

  platform::EventLoop& loop_;
  const Request& request_;
  const Installation& installation_;
  Links links_;
  std::unique_ptr<devices::HostMemory> host_ = devices::open_host_memory();
  Bytes host_used_outside_ = 0;
  devices::DeviceList list_;
  std::optional<devices::DeviceDiscovery> discovery_;
  std::optional<attempt::CudaFront> cuda_front_;
  std::optional<GpuWatch> gpus_;
  std::vector<PoolSeen> told_;
  std::int64_t oom_kills_;
};

}  // namespace testberth::run
