#include "cluster/chronicle.h"

namespace testberth::cluster {

Chronicle::Chronicle(const run::Request& request, const Audience& audience)
    : request_(request),
      audience_(audience),
      archive_(request, [this](std::string_view topic, const std::string& message) { warn_once(topic, message); }),
      tests_(archive_.list(request.tests)),
      merger_([this](const RunRecord& run, const Event& event) { record(run, event); }) {}

void Chronicle::begin(int machines, int jobs_on_each, const DeviceFound& host) {
  if (has_begun()) return;
  const suite::BuildTree& tree = request_.tree;
  merger_.note(0, RunBegan{.directory = tree.directory,
                           .cmake_version = tree.cmake_version,
                           .jobs = static_cast<int>(std::min(std::int64_t{jobs_on_each} * machines, kMostJobs)),
                           .tests = tests_,
                           .unix_time = unix_time_,
                           .site = tree.site,
                           .build_name = tree.build_name,
                           .subprojects = tree.subprojects,
                           .shard = request_.shard,
                           .machines = machines});
  merger_.note(0, host);
}

void Chronicle::warn_once(std::string_view topic, const std::string& message) {
  if (warned_.emplace(topic).second) warn(message);
}

void Chronicle::tick(Seconds now) {
  if (has_begun()) merger_.note(now, Tick{});
  archive_.flush_journal();
}

RunRecord Chronicle::end(Seconds now) && {
  merger_.note(now, RunEnded{});
  archive_.flush_journal();
  return std::move(merger_).finish();
}

void Chronicle::record(const RunRecord& run, const Event& event) {
  archive_.store(run, event);
  if (const auto* ended = std::get_if<Ended>(&event); ended != nullptr && audience_.wants_output) {
    static_cast<void>(report::read_log(run.attempts[ended->attempt], [&](std::string_view piece) {
      audience_.console.show_output(run, ended->attempt, piece);
    }));
  }
  audience_.console.show(run, event);
  const auto* settle = std::get_if<Settle>(&event);
  if (settle == nullptr || settle->fate != Fate::kStands) return;
  for (const TestId id : run.tests_of(settle->attempt))
    has_failure_ |= fails_the_run(run.verdict_of(run.tests[id]).status);
}

}  // namespace testberth::cluster
