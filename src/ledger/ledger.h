#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "core/error.h"
#include "ledger/page.h"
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
  // quarter of a second, so that a run which is stopped in one blocks nobody. end_turn() is false if ours did.
  // try_turn() is false while another run has one. After a second of that it is true, and there is no turn.
  [[nodiscard]] bool try_turn();
  [[nodiscard]] Seconds pause_before_next_try() const;
  bool end_turn();

  // Reads the other runs' pages. True if any has changed.
  bool look();
  [[nodiscard]] std::vector<const Page*> others() const;

  // To be called several times a second, even with the same page: that is the run's heartbeat.
  Result<> publish(const Page& page);

 private:
  struct Known {
    std::string body;
    Seconds heartbeat = 0;
    Page page;
  };

  Ledger(std::string path, off_t number);
  Result<> enter_folder();
  Result<> restore_page();
  void remove_dead_pages() const;
  bool read_page(off_t number, Known& known) const;

  std::string path_;
  off_t number_;
  std::string id_;
  os::Descriptor folder_;
  os::Descriptor page_;
  std::string published_;
  Seconds next_heartbeat_ = 0;
  std::map<off_t, Known> others_;
  off_t turn_ = 0;  // the time at which ours began; 0 without one
  std::optional<off_t> blocked_since_;
};

}  // namespace testberth::ledger
