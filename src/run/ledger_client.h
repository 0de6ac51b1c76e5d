#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ledger/ledger.h"
#include "platform/system.h"
#include "run/request.h"

namespace testberth::run {

// The run's side of the ledger: it tells the other runs what we hold, and us what they do, each in its own pools'
// order. Without a ledger the run is on its own.
class LedgerClient {
 public:
  using Warn = std::function<void(const std::string& message)>;
  LedgerClient(platform::System& system, const Membership& membership, Warn warn);

  [[nodiscard]] std::string id() const { return ledger_ ? ledger_->id() : ""; }
  [[nodiscard]] const platform::LeaseStore* store() const { return ledger_ ? &ledger_->store() : nullptr; }

  // The reserve lock is held from the look at the ledger until what was decided on it is published. False if ours
  // lapsed.
  [[nodiscard]] bool try_lock() { return !is_open() || ledger_->store().try_lock(); }
  [[nodiscard]] Seconds pause_before_next_try() const { return ledger_ ? ledger_->store().pause_before_next_try() : 0; }
  bool unlock();

  // True if peers() has changed.
  bool look(const std::vector<Device>& devices);
  [[nodiscard]] const std::vector<Peer>& peers() const { return peers_; }
  void publish(Peer own, const std::vector<Device>& devices);

 private:
  [[nodiscard]] bool is_open() const { return ledger_ && !is_given_up_; }

  Warn warn_;
  std::string label_;
  std::optional<ledger::Ledger> ledger_;
  bool is_given_up_ = false;
  std::vector<Peer> peers_;
  size_t devices_known_ = 0;
};

// With its shares in the order of `devices`.
Peer in_our_pools(const ledger::RunEntry& entry, const std::vector<Device>& devices);

}  // namespace testberth::run
