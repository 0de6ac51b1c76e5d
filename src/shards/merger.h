// Joins the events of several runs into one. This is the one place where ids are translated.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "journal/journal.h"

namespace testberth::shards {

constexpr std::int64_t kMostJobs = 1'000'000;  // of a joint run, whose parts may each have had -j0

// One of the runs, and what its ids are in the joint run.
struct Part {
  std::string machine;  // only attempts of one machine are neighbours
  std::string node;     // GPUs of different nodes are different, whatever their ids
  std::vector<TestId> tests;
  std::vector<AttemptId> attempts;
  std::vector<DeviceFound> devices;
  bool is_doubted = false;  // whatever ended its job may have ended its tests, so their verdicts no longer count
};

class Merger {
 public:
  explicit Merger(journal::EventHandler on_event) : on_event_(std::move(on_event)) {}

  // An event of the joint run itself. RunBegan and the host come first, before any part's.
  void note(Seconds time, const Event& event);

  // Throws std::out_of_range if the event does not follow from the part's earlier ones.
  void add(Part& part, Seconds time, Event event);

  // Ends the attempts that the part will not.
  void abandon(Part& part, Seconds time);

  // Fails a test that no part is running.
  void give_up(TestId test, Seconds time, const std::string& reason);

  [[nodiscard]] const RunRecord& run() const { return run_; }
  RunRecord finish() && { return std::move(run_); }

 private:
  class Translator;

  DeviceId device_of(const Part& part, DeviceId own, Seconds time);
  void settle(Seconds time, Settle settle);
  void reconcile(TestRuling& ruling, const AttemptRecord& attempt);

  journal::EventHandler on_event_;
  RunRecord run_;
  std::map<std::tuple<std::string, std::string, std::string, Bytes>, DeviceId> gpus_;
  std::map<TestId, AttemptId> deciders_;
  std::map<TestId, AttemptId> failed_trials_;
};

}  // namespace testberth::shards
