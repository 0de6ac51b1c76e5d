#include "run/machine.h"

#include <algorithm>

namespace testberth::run {
namespace {

std::unique_ptr<devices::VulkanSurvey> begin_survey(const Installation& installation, Environment environment) {
  attempt::enable_probe(environment, installation.probe, "");
  return std::make_unique<devices::VulkanSurvey>(installation.survey, installation.probe.library, environment);
}

}  // namespace

Machine::Machine(process::EventLoop& loop, const Installation& installation, const Request& request, Links links)
    : loop_(loop),
      limits_(request.limits),
      probe_library_(installation.probe.library),
      links_(std::move(links)),
      list_(host_.device()),
      survey_(begin_survey(installation, request.environment)),
      oom_kills_(host_.oom_kills()) {
  if (auto ledger = ledger::Ledger::open(request.ledger_folder)) {
    ledger_.emplace(std::move(*ledger));
  } else {
    links_.warn_once("ledger", ledger.error().message + "; this run will not see what other runs have reserved");
  }
}

bool Machine::discover() {
  announce(kHost);
  const auto found = survey_->devices();
  if (!found) links_.warn_once("survey", found.error().message + "; GPUs are learned as tests open them");
  if (!found || found->devices.empty()) {
    end_survey();
    return false;
  }
  for (const probe::DeviceFacts& facts : found->devices) announce(list_.add(facts, facts.has_budget));
  if (!found->probe_loaded) {
    links_.warn_once("probe", fmt::format("the Vulkan loader did not load {}; GPU memory is neither measured nor held",
                                          probe_library_));
  }
  if (std::ranges::any_of(found->devices, &probe::DeviceFacts::has_budget)) {
    survey_watch_ = loop_.when_readable(survey_->fd(), [this] { hear_survey(); });
    ask_survey();
    hear_survey();
  } else {
    end_survey();
  }
  return found->probe_loaded;
}

DeviceId Machine::device_for(const probe::DeviceFacts& facts) {
  const auto known = list_.find(facts);
  return known ? *known : announce(list_.add(facts, false));
}

DeviceId Machine::announce(DeviceId device) {
  const Device& found = devices()[device];
  pools_.push_back({.told = {.pool = device}});
  links_.emit(
      DeviceFound{found, std::min(found.bytes, (device == kHost ? limits_.host : limits_.gpu).of(found.bytes))});
  return device;
}

void Machine::look(const std::function<void()>& sample_attempts) {
  if (survey_ && !survey_was_asked_) ask_survey();
  const devices::UseByAttempt before = links_.own_use(kHost);
  const std::optional<Bytes> total = host_.used();
  sample_attempts();
  Bytes& outside = pools_[kHost].used_outside;
  if (total) outside = devices::estimate_outside_use(outside, *total, before, links_.own_use(kHost));
  oom_kills(true);
}

std::int64_t Machine::oom_kills(bool fresh) {
  if (fresh) oom_kills_ = host_.oom_kills();
  return oom_kills_;
}

void Machine::ask_survey() {
  for (PoolId pool = kHost + 1; pool < pools_.size(); ++pool) pools_[pool].own_when_asked = links_.own_use(pool);
  survey_->ask();
  survey_was_asked_ = true;
}

void Machine::hear_survey() {
  survey_was_asked_ = false;
  const auto totals = survey_->answer();
  if (!totals) {
    links_.warn_once("survey", totals.error().message + "; what other programs use of the GPUs is no longer watched");
    return end_survey();
  }
  PoolId id = kHost;
  for (const std::optional<Bytes>& total : *totals) {
    Pool& pool = pools_[++id];
    if (total)
      pool.used_outside =
          devices::estimate_outside_use(pool.used_outside, *total, pool.own_when_asked, links_.own_use(id));
  }
}

void Machine::end_survey() {
  survey_watch_.reset();
  survey_.reset();
}

std::vector<PoolSeen> Machine::begin_turn() {
  if (ledger_) ledger_->begin_turn();
  std::vector<PoolSeen> changes;
  for (PoolId id = 0; id < pools_.size(); ++id) {
    const Device& device = devices()[id];
    if (device.shares_host_memory) continue;
    Pool& pool = pools_[id];
    const ledger::Holding peers = ledger_ ? ledger_->peers(device.id) : ledger::Holding();
    // The host's figure never rests, and its headroom covers more than this.
    const bool is_jitter =
        std::abs(pool.used_outside - pool.told.used_outside) < (id == kHost ? device.headroom / 8 : kMiB);
    const PoolSeen seen{id, is_jitter ? pool.told.used_outside : pool.used_outside, peers.reserved, peers.used};
    if (seen != pool.told) changes.push_back(pool.told = seen);
  }
  return changes;
}

void Machine::end_turn() {
  if (ledger_) ledger_->end_turn();
}

void Machine::publish(AttemptId attempt, const std::vector<Bytes>& reserved, const std::vector<Bytes>& used) {
  for (PoolId pool = 0; ledger_ && pool < pools_.size(); ++pool) {
    const Bytes in_use = in_pool(used, pool);
    ledger_->publish(attempt, devices()[pool].id, {std::max(in_pool(reserved, pool), in_use), in_use});
  }
}

void Machine::release(AttemptId attempt) {
  if (ledger_) ledger_->release(attempt);
}

}  // namespace testberth::run
