#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ledger/entry.h"
#include "platform/lease_store.h"

namespace testberth::ledger {

// The leases of every run on the machine, as an entry for each run in a store that they share.
class Ledger {
 public:
  explicit Ledger(std::unique_ptr<platform::LeaseStore> store) : store_(std::move(store)) {}

  [[nodiscard]] std::string id() const { return std::to_string(store_->own_number()); }
  [[nodiscard]] platform::LeaseStore& store() const { return *store_; }

  // Reads the other runs' entries. True if any has changed.
  bool look();
  [[nodiscard]] std::vector<const RunEntry*> others() const;

  // To be called several times a second, even with the same entry: that is the run's heartbeat.
  Result<> publish(const RunEntry& entry);

 private:
  using RunNumber = platform::LeaseStore::RunNumber;

  struct Known {
    std::string body;
    Seconds heartbeat = 0;
    RunEntry entry;
  };

  bool read_entry(RunNumber number, Known& known) const;

  std::unique_ptr<platform::LeaseStore> store_;
  std::string published_;
  Seconds next_heartbeat_ = 0;
  std::map<RunNumber, Known> others_;
};

}  // namespace testberth::ledger
