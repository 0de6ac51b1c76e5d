#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/event.h"
#include "os/descriptor.h"

namespace testberth::ledger {

struct Holding {
  Bytes reserved = 0;  // never less than `used`
  Bytes used = 0;

  bool operator==(const Holding&) const = default;
};

// The leases of every run on the machine. They are kept in the kernel's lock table, as read locks on one folder: the
// offset names the pool and the lease, and the length is the amount. So there is no file to corrupt, no daemon, and
// a lease lapses by itself when the last process that has fd() is gone.
class Ledger {
 public:
  static Result<Ledger> open(const std::string& folder);

  // Keeps other runs from reserving between our look at the ledger and what we then publish. A run that is stopped
  // during its turn is waited for only briefly.
  void begin_turn();
  void end_turn();

  // What all other runs hold in the pool.
  [[nodiscard]] Holding peers(std::string_view pool) const;

  void publish(AttemptId attempt, std::string_view pool, Holding holding);
  void release(AttemptId attempt);

  [[nodiscard]] int fd() const { return folder_.get(); }

 private:
  Ledger(os::Descriptor folder, std::uint64_t salt) : folder_(std::move(folder)), salt_(salt) {}

  void set_amount(std::map<off_t, off_t>& amounts, off_t offset, Bytes bytes);

  os::Descriptor folder_;
  std::uint64_t salt_;
  std::map<AttemptId, std::map<off_t, off_t>> published_;  // length by offset
  bool turn_is_stuck_ = false;
};

}  // namespace testberth::ledger
