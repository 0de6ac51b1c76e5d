#include "run/gpu_watch.h"

#include <algorithm>
#include <utility>

#include "devices/outside_use.h"
#include "platform/this_process.h"

namespace testberth::run {
namespace {

devices::UseByAttempt probed_use(const devices::Occupants& occupants) {
  devices::UseByAttempt use;
  for (const auto& [id, occupant] : occupants) use[id] = occupant.probed;
  return use;
}

// Whatever a reading still shows of an attempt that had ended before is no longer its probe's to explain.
devices::Occupants without_the_ended(devices::Occupants occupants, const devices::Occupants& when_asked) {
  for (auto& [id, occupant] : occupants) {
    if (when_asked.contains(id) && when_asked.at(id).has_ended) {
      occupant.probed = {};
      occupant.allowance = 0;
    }
  }
  return occupants;
}

// The reading was taken at some moment between the two.
devices::Occupants between(const devices::Occupants& before, devices::Occupants after) {
  for (auto& [id, occupant] : after) {
    const auto earlier = before.find(id);
    const devices::Occupant was = earlier == before.end() ? devices::Occupant() : earlier->second;
    occupant.probed = {std::min(was.probed.low, occupant.probed.low), std::max(was.probed.high, occupant.probed.high)};
    occupant.allowance = std::min(was.allowance, occupant.allowance);
    occupant.has_ended = was.has_ended;
  }
  after.insert(before.begin(), before.end());
  return after;
}

}  // namespace

GpuWatch::GpuWatch(platform::EventLoop& loop, const devices::DeviceList& list,
                   std::vector<devices::Inventory::Source> sources, Links links)
    : list_(list), links_(std::move(links)), gpus_(list.all().size()) {
  for (DeviceId id = kHost + 1; id < gpus_.size(); ++id) {
    if (const auto back_end = list.entry(id).processes_from)
      gpus_[id].attribution.emplace(
          devices::Attribution::Known{back_end == Gauge::kDrm, platform::is_in_pid_namespace()});
  }
  for (devices::Inventory::Source& found : sources) {
    Source& source = sources_.emplace_back(Source{std::move(found)});
    for (const DeviceId device : source.devices) gpus_[device].is_read |= is_main_source(source, device);
    source.watch = loop.when_readable(source.survey->channel(), [this, &source] {
      hear(source);
      links_.after_reading();
    });
    ask(source);
  }
  for (Source& source : sources_) hear(source);
}

void GpuWatch::look() {
  for (Source& source : sources_) look_at(source);
}

void GpuWatch::sample() {
  is_odd_sample_ = !is_odd_sample_;
  for (Source& source : sources_) {
    if (source.survey && (is_odd_sample_ || !is_probe(source.survey->back_end()))) look_at(source);
  }
}

void GpuWatch::look_at(Source& source) {
  if (!source.survey) return;
  if (source.survey->is_overdue()) {
    hear(source);
    links_.after_reading();
  } else if (source.survey->is_asked()) {
    source.is_wanted_again = true;
  } else {
    ask(source);
  }
}

bool GpuWatch::is_main_source(const Source& source, DeviceId device) const {
  const devices::DeviceList::Entry& entry = list_.entry(device);
  return (entry.processes_from ? entry.processes_from : entry.total_from) == source.survey->back_end();
}

void GpuWatch::ask(Source& source) const {
  for (const DeviceId device : source.devices) source.when_asked[device] = links_.occupants(device);
  source.survey->ask(source.survey->back_end() == Gauge::kDrm ? links_.own_processes() : std::vector<std::int64_t>());
}

void GpuWatch::hear(Source& source) {
  const auto readings = source.survey->answer();
  if (!readings) return give_up(source, readings.error().message);
  for (size_t i = 0; i < source.devices.size(); ++i) take(source, source.devices[i], (*readings)[i]);
  if (std::exchange(source.is_wanted_again, false)) ask(source);
}

void GpuWatch::take(Source& source, DeviceId device, const devices::Reading& reading) {
  const Gauge back_end = source.survey->back_end();
  const devices::DeviceList::Entry& entry = list_.entry(device);
  Gpu& gpu = gpus_[device];
  if (!reading.problem.empty()) {
    const std::string& name = list_.all()[device].name;
    links_.warn_once(list_.all()[device].id,
                     reading.is_gone
                         ? fmt::format("{} is gone: {}; it is given to no more tests, and its memory is not measured",
                                       name, reading.problem)
                         : fmt::format("cannot tell how full {} is: {}; that is not measured", name, reading.problem));
  }
  if (reading.is_gone) gpu = {.is_gone = true};
  if (gpu.is_gone) return;

  const devices::Occupants before = without_the_ended(source.when_asked[device], source.when_asked[device]);
  const devices::Occupants now = without_the_ended(links_.occupants(device), before);
  if (gpu.attribution && entry.processes_from == back_end) {
    gpu.unprobed = 0;
    const bool is_worth_a_wait = list_.all()[device].property(devices::kCoherentProperty).empty();
    for (auto& [id, charge] :
         gpu.attribution->take(reading, between(before, now), links_.peers_reserved(device), links_.find_owner)) {
      charge.lingers &= is_worth_a_wait;
      gpu.unprobed += charge.unprobed;
      links_.charge(device, id, charge, back_end);
    }
  } else if (is_main_source(source, device)) {
    for (const auto& [id, occupant] : before) links_.charge(device, id, {.is_final = occupant.has_ended}, back_end);
  }
  if (reading.used && entry.total_from == back_end) {
    gpu.used_outside = devices::estimate_outside_use(gpu.used_outside, *reading.used - gpu.unprobed, probed_use(before),
                                                     probed_use(now));
  }
}

void GpuWatch::give_up(Source& source, const std::string& why) {
  const Gauge back_end = source.survey->back_end();
  links_.warn_once(name_of(back_end), why + "; what it tells of GPU memory is no longer measured");
  for (const DeviceId device : source.devices) {
    if (is_main_source(source, device)) gpus_[device] = {.is_gone = gpus_[device].is_gone};
  }
  source.watch.reset();
  source.survey.reset();
}

void GpuWatch::describe(PoolSeen& seen) const {
  if (seen.pool >= gpus_.size()) return;
  const Gpu& gpu = gpus_[seen.pool];
  seen.used_outside = gpu.used_outside;
  seen.is_gone = gpu.is_gone;
  if (gpu.attribution && !list_.all()[seen.pool].shares_host_memory)
    seen.accounting = gpu.attribution->is_blind() ? AccountingLevel::kByTotal : AccountingLevel::kByProcess;
}

}  // namespace testberth::run
