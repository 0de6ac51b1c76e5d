#include "run/local_machine.h"

#include <algorithm>

#include "devices/back_ends/this_system.h"
#include "platform/capture.h"

namespace testberth::run {

devices::DeviceDiscovery begin_discovery(const Installation& installation, Environment environment,
                                         const std::filesystem::path& cache_folder) {
  attempt::CudaFront::take_out(environment);
  attempt::enable_probe(environment, installation.probe, "");
  return {{installation.survey, installation.probe.library}, std::move(environment), cache_folder};
}

LocalMachine::LocalMachine(platform::EventLoop& loop, const Installation& installation, const Request& request,
                           Links links)
    : loop_(loop),
      request_(request),
      installation_(installation),
      links_(std::move(links)),
      list_(host_->device()),
      oom_kills_(host_->oom_kills()) {
  links_.watch.peers_reserved = [this](DeviceId device) { return told_[device].peers_reserved; };
  if (!request.policy().is_probed) return;
  // A driver may have failed when its listing was kept, and then tests would be skipped until the next boot.
  const bool may_skip_tests = request.limits.on_each_gpu || std::ranges::any_of(request.tests, &Test::asks_of_gpus);
  discovery_.emplace(begin_discovery(installation, request.environment, may_skip_tests ? "" : request.state_folder));
}

std::set<Gauge> LocalMachine::discover() {
  if (!discovery_) return {};
  if (request_.limits.probes_cuda && request_.policy().reserves) set_up_cuda_probe();
  devices::Inventory inventory = std::move(*discovery_).finish(host_->device());
  discovery_.reset();
  if (cuda_front_) {
    inventory.list.note_cuda_probe();
    inventory.probe_loaded[Gauge::kCuda] = true;
  }
  if (request_.limits.enforces_gpu) inventory.list.enforce(request_.limits.gpu);
  if (!request_.membership.gpus.empty()) inventory.list.keep_to(request_.membership.gpus);
  if (request_.policy().reserves) warn_of_what_cannot_work(inventory);
  list_ = std::move(inventory.list);
  for (DeviceId id = kHost + 1; id < list_.all().size(); ++id) announce(id);
  gpus_.emplace(loop_, list_, std::move(inventory.sources), links_.watch);
  std::set<Gauge> working;
  for (const auto& [api, is_loaded] : inventory.probe_loaded) {
    // With a back end out of order, a test that no probe hears from may have used its GPUs.
    if (is_loaded && inventory.problems.empty()) working.insert(api);
  }
  return working;
}

void LocalMachine::set_up_cuda_probe() {
  auto front = attempt::CudaFront::set_up(installation_.probe, installation_.survey, request_.environment,
                                          attempt::CudaFront::Trial::kLoad);
  if (!front) return links_.watch.warn_once("cuda-probe", "the CUDA probe is left out: " + front.error().message);
  if (std::optional<attempt::CudaFront>& found = *front) cuda_front_.emplace(std::move(*found));
}

void LocalMachine::warn_of_what_cannot_work(const devices::Inventory& inventory) const {
  const auto& warn_once = links_.watch.warn_once;
  for (const std::string& problem : inventory.problems) {
    links_.emit(DiscoveryFailed{problem});
    warn_once(problem, problem + "; its GPUs are measured only where a probe sees a test open one");
  }
  for (const auto& [api, is_loaded] : inventory.probe_loaded) {
    if (is_loaded) continue;
    const bool is_off = api == Gauge::kVulkan && request_.environment.contains("TESTBERTH_NO_VULKAN_PROBE");
    const std::string why = is_off ? "TESTBERTH_NO_VULKAN_PROBE is set" : devices::why_loader_ignores_probe();
    warn_once("probe", fmt::format("the {0} loader did not load {1}; {0} allocations are neither counted nor held{2}",
                                   api_of(api).title, installation_.probe.library, why.empty() ? "" : ": " + why));
  }
  const std::vector<Device>& found = inventory.list.all();
  const Device* largest = nullptr;
  for (size_t id = kHost + 1; id < found.size(); ++id) {
    if (found[id].is_granted && !found[id].is_software &&
        (largest == nullptr || found[id].capacity() > largest->capacity()))
      largest = &found[id];
  }
  if (largest == nullptr && !std::ranges::all_of(found, &Device::is_granted)) {
    warn_once("grant",
              "the variables that this run inherited, such as CUDA_VISIBLE_DEVICES, grant it no GPU; tests see none");
  }
  for (const Test& test : request_.tests) {
    const Bytes declared = test.gpu_memory && largest != nullptr ? test.gpu_memory->of(largest->capacity()) : 0;
    if (largest == nullptr || declared <= largest->capacity() || test.disabled || !test.requirements.empty()) continue;
    warn_once(
        test.name,
        fmt::format("{} needs {}, and {} has {}; it runs all the same, unless it requires \"memory >= {}\"", test.name,
                    format_size(declared), largest->name, format_size(largest->capacity()), format_size(declared)));
  }
}

DeviceId LocalMachine::device_for(const probe::DeviceFacts& facts) {
  const auto known = list_.find(facts);
  if (known) return *known;
  const DeviceId added = list_.add(facts);
  if (request_.limits.enforces_gpu) list_.enforce(request_.limits.gpu);
  return announce(added);
}

DeviceId LocalMachine::announce(DeviceId device) {
  const Device& found = list_.all()[device];
  told_.push_back({.pool = device});
  const Bytes granted = SizeSpec{device == kHost ? 1 : request_.limits.gpu_share}.of(found.bytes);
  links_.emit(DeviceFound{
      found, std::min(granted, (device == kHost ? request_.limits.host : request_.limits.gpu).of(found.bytes))});
  return device;
}

void LocalMachine::look(const std::function<void()>& sample_attempts) {
  if (gpus_) gpus_->sample();
  const devices::UseByAttempt before = links_.own_host_use();
  const std::optional<Bytes> total = host_->used();
  sample_attempts();
  if (total)
    host_used_outside_ = devices::estimate_outside_use(host_used_outside_, *total, before, links_.own_host_use());
  oom_kills(true);
}

void LocalMachine::look_at_gpus() {
  if (gpus_) gpus_->look();
}

std::int64_t LocalMachine::oom_kills(bool fresh) {
  if (fresh) oom_kills_ = host_->oom_kills();
  return oom_kills_;
}

std::vector<PoolSeen> LocalMachine::changes(const std::vector<Peer>& peers) {
  std::vector<PoolSeen> changes;
  for (PoolSeen& told : told_) {
    const Device& device = list_.all()[told.pool];
    const PublishedLease::Share theirs = total_in(peers, told.pool);
    PoolSeen seen{told.pool, told.pool == kHost ? host_used_outside_ : 0, theirs.reserved, theirs.used};
    if (told.pool != kHost && gpus_) gpus_->describe(seen);
    // The host's figure never rests, and its headroom covers more than this.
    if (std::abs(seen.used_outside - told.used_outside) < (told.pool == kHost ? device.headroom / 8 : kMiB))
      seen.used_outside = told.used_outside;
    if (std::abs(seen.peers_used - told.peers_used) < device.bytes / 64 && seen.peers_reserved == told.peers_reserved &&
        told.pool == kHost)
      seen.peers_used = told.peers_used;
    if (seen != told) changes.push_back(told = seen);
  }
  return changes;
}

std::function<bool()> LocalMachine::check_of(DeviceId device) const {
  std::vector<platform::Command> checks;
  for (const auto& [back_end, described] : list_.entry(device).by_back_end) {
    if (list_.all()[device].is_listed)
      checks.push_back({{installation_.survey, std::string(name_of(back_end)), installation_.probe.library,
                         devices::fingerprint_of(described)},
                        assignments_of(request_.environment)});
  }
  return [checks] {
    return std::ranges::all_of(checks, [](const platform::Command& check) {
      return platform::run_and_capture(check, devices::DriverHelper::kPatience)
          .value_or(platform::Captured())
          .succeeded;
    });
  };
}

}  // namespace testberth::run
