#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "base/units.h"

namespace testberth::platform {

// Where the runs on one machine keep a text each for the others to read, with no daemon. A run's text counts until the
// run and all its tests' processes are gone, however they end.
class LeaseStore {
 public:
  using RunNumber = std::int64_t;

  virtual ~LeaseStore() = default;

  [[nodiscard]] virtual RunNumber own_number() const = 0;

  // By the clock that all those runs share.
  [[nodiscard]] virtual Seconds now() const = 0;

  // The reserve lock keeps other runs from reserving between our look at the store and what we then write. It lapses
  // after a quarter of a second, so that a run which is stopped with it blocks nobody. unlock() is false if ours did.
  // try_lock() is false while another run has the lock. After a second of that it is true, and there is no lock.
  [[nodiscard]] virtual bool try_lock() = 0;
  [[nodiscard]] virtual Seconds pause_before_next_try() const = 0;
  virtual bool unlock() = 0;

  [[nodiscard]] virtual std::set<RunNumber> other_runs() const = 0;

  // Anybody may have written it, and it may be torn. Empty if there is none.
  [[nodiscard]] virtual std::string read(RunNumber run) const = 0;

  // Makes a place for our text, if it has none or a cleaner of old files has removed it.
  virtual Result<> renew() = 0;
  virtual Result<> write(std::string_view text) = 0;
};

}  // namespace testberth::platform
