#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "ledger/entry.h"
#include "os/descriptor.h"

namespace testberth::ledger {

// The leases of every run on the machine: one folder, with a page for each run and no daemon. A page counts only while
// its run has a lock on the folder, and the kernel drops that when the last process that has fd() is gone.
class Ledger {
 public:
  static Result<Ledger> open(const std::string& folder);
  Ledger(Ledger&&) = default;
  Ledger& operator=(Ledger&&) = delete;
  ~Ledger();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] int fd() const { return folder_.get(); }

  // Keeps other runs from reserving between our look at the ledger and what we then publish. A turn lapses after a
  // quarter of a second, so that a run which is stopped in one blocks nobody. unlock() is false if ours did.
  // try_lock() is false while another run has one. After a second of that it is true, and there is no turn.
  [[nodiscard]] bool try_lock();
  [[nodiscard]] Seconds pause_before_next_try() const;
  bool unlock();

  // Reads the other runs' pages. True if any has changed.
  bool look();
  [[nodiscard]] std::vector<const RunEntry*> others() const;

  // To be called several times a second, even with the same page: that is the run's heartbeat.
  Result<> publish(const RunEntry& entry);

 private:
  struct Known {
    std::string body;
    Seconds heartbeat = 0;
    RunEntry entry;
  };

  Ledger(std::string path, off_t number);
  Result<> enter_folder();
  Result<> restore_entry();
  void remove_dead_entries() const;
  bool read_entry(off_t number, Known& known) const;

  std::string path_;
  off_t number_;
  std::string id_;
  os::Descriptor folder_;
  os::Descriptor entry_;
  std::string published_;
  Seconds next_heartbeat_ = 0;
  std::map<off_t, Known> others_;
  off_t turn_ = 0;  // the time at which ours began; 0 without one
  std::optional<off_t> blocked_since_;
};

}  // namespace testberth::ledger
