// A worker as the submitter sees it: a folder, and a job that may or may not be writing to it.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "journal/codec.h"
#include "shards/dependency_groups.h"
#include "shards/merger.h"
#include "slurm/commands.h"
#include "slurm/mailbox.h"
#include "slurm/waiting.h"

namespace testberth::slurm {

struct Batch {
  std::int64_t number = 0;
  Seconds handed_at = 0;
  shards::Part part;
  journal::Decoder decoder;
  std::int64_t read = 0;  // bytes of its journal
  bool has_ended = false;
  bool is_damaged = false;
};

class Remote {
 public:
  // Throws std::out_of_range for an event that does not follow from those before.
  using OnEntry = std::function<void(Batch& batch, journal::Entry entry)>;

  Remote(size_t number, Mailbox mailbox, JobId job)
      : number_(number), mailbox_(std::move(mailbox)), job_(std::move(job)) {}

  [[nodiscard]] size_t number() const { return number_; }
  [[nodiscard]] const JobId& job() const { return job_; }
  [[nodiscard]] const std::optional<Pulse>& pulse() const { return pulse_; }
  [[nodiscard]] Seconds silence() const { return silence_.seconds(); }
  [[nodiscard]] bool has_left() const { return pulse_ && !pulse_->farewell.empty(); }
  [[nodiscard]] bool is_asking() const { return pulse_ && pulse_->wants > handed_; }
  [[nodiscard]] bool is_busy() const { return !batches_.empty(); }
  [[nodiscard]] bool has_run_tests() const { return has_run_tests_; }

  // It called a journal whole that is not, as when its disk is full.
  [[nodiscard]] bool has_broken_journal() const;

  // Reads its pulse, and what it has vouched for since. Returns the batches that are now read to their ends.
  std::vector<Batch> look(Seconds now, const OnEntry& on_entry);

  // An empty batch dismisses it.
  Result<> hand(shards::Group tests, std::vector<ListedTest> listed, Seconds now);

  // Reads the rest of its batches, whose verdicts do not count, and returns them.
  std::deque<Batch> give_up(const OnEntry& on_entry);

  // The lines that it has printed since the last call.
  std::vector<std::string> read_log();

 private:
  void read_journal(Batch& batch, std::int64_t end, const OnEntry& on_entry);

  size_t number_;
  Mailbox mailbox_;
  JobId job_;
  std::optional<Pulse> pulse_;
  Silence silence_;
  std::int64_t handed_ = 0;
  std::deque<Batch> batches_;
  std::int64_t log_read_ = 0;
  Silence awaiting_end_;
  bool has_run_tests_ = false;
};

}  // namespace testberth::slurm
