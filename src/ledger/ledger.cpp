#include "ledger/ledger.h"

#include <cmath>
#include <utility>

namespace testberth::ledger {

namespace {

constexpr Seconds kHeartbeatPeriod = 0.2;
constexpr Seconds kStoppedAfter = 1;

}  // namespace

bool Ledger::look() {
  const std::set<RunNumber> living = store_->other_runs();
  bool has_changed = std::erase_if(others_, [&](const auto& entry) { return !living.contains(entry.first); }) > 0;
  for (const RunNumber number : living) {
    Known& known = others_[number];
    has_changed |= read_entry(number, known);
    const bool is_stopped = std::abs(store_->now() - known.heartbeat) > kStoppedAfter;
    has_changed |= std::exchange(known.entry.run.is_stopped, is_stopped) != is_stopped;
  }
  return has_changed;
}

// An entry that is missing or spoilt stays as it was last seen.
bool Ledger::read_entry(RunNumber number, Known& known) const {
  std::string text = store_->read(number);
  std::optional<Envelope> envelope = unseal(text);
  if (!envelope && !text.empty()) envelope = unseal(text = store_->read(number));  // torn, perhaps
  if (!envelope) return false;
  known.heartbeat = envelope->heartbeat;
  std::optional<RunEntry> entry = envelope->body == known.body ? std::nullopt : entry_in(envelope->body);
  if (!entry) return false;
  known.body = envelope->body;
  known.entry = std::move(*entry);
  return true;
}

std::vector<const RunEntry*> Ledger::others() const {
  std::vector<const RunEntry*> entries;
  for (const auto& [number, known] : others_) {
    if (!known.body.empty()) entries.push_back(&known.entry);
  }
  return entries;
}

Result<> Ledger::publish(const RunEntry& entry) {
  std::string body = body_of(entry);
  const Seconds now = store_->now();
  if (now >= next_heartbeat_) {
    TRY(store_->renew());
    next_heartbeat_ = now + kHeartbeatPeriod;
  } else if (body == published_) {
    return {};
  }
  published_ = std::move(body);
  return store_->write(sealed({now, published_}));
}

}  // namespace testberth::ledger
