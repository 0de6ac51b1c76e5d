// The submitter's record of the run: the workers' events go to the console, the journal and the history as one run's.
#pragma once

#include <ctime>
#include <set>

#include "run/recorder.h"
#include "shards/merger.h"
#include "slurm/submitter.h"

namespace testberth::slurm {

class MergedRunRecorder {
 public:
  MergedRunRecorder(const run::Request& request, const ConsoleSink& sink);

  // The run begins with the first worker's news, which tells what a node is like. Later calls do nothing.
  void begin(int machines, int jobs_on_each, const DeviceFound& host);
  [[nodiscard]] bool has_begun() const { return !merger_.run().devices.empty(); }

  [[nodiscard]] bool is_decided(TestId test) const { return has_begun() && merger_.run().tests[test].decided; }
  [[nodiscard]] bool has_failure() const { return has_failure_; }
  [[nodiscard]] const std::vector<ListedTest>& tests() const { return tests_; }
  [[nodiscard]] std::filesystem::path folder() const { return recorder_.folder(); }
  shards::Merger& merger() { return merger_; }

  void warn(const std::string& message) const { sink_.console.warn(message); }
  void warn_once(std::string_view topic, const std::string& message);

  void tick(Seconds now);
  RunRecord end(Seconds now) &&;

 private:
  void record(const RunRecord& run, const Event& event);

  const run::Request& request_;
  const ConsoleSink& sink_;
  std::int64_t unix_time_ = std::time(nullptr);
  std::set<std::string, std::less<>> warned_;
  run::Recorder recorder_;
  std::vector<ListedTest> tests_;
  shards::Merger merger_;
  bool has_failure_ = false;
};

}  // namespace testberth::slurm
