#include "cluster/chronicle.h"

#include "report/attempt_log.h"

namespace testberth::cluster {

Chronicle::Chronicle(const run::Request& request, const Audience& audience)
    : request_(request),
      audience_(audience),
      archive_(request, [this](std::string_view topic, const std::string& message) { warn_once(topic, message); }),
      tests_(archive_.list(request.tests)),
      merger_([this](const RunRecord& run, const Event& event) { record(run, event); }) {}

void Chronicle::begin(int machines, int jobs_on_each, const DeviceFound& host) {
  if (has_begun()) return;
  RunBegan began = run::beginning_of(request_, tests_);
  began.jobs = static_cast<int>(std::min(std::int64_t{jobs_on_each} * machines, kMostJobs));
  began.unix_time = unix_time_;
  began.machines = machines;
  merger_.note(0, began);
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
  if (request_.check_budgets) merger_.note(now, request_.check_budgets(merger_.run()));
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
  if (settle == nullptr) return;
  // A setup that has passed may fail where it is repeated.
  for (const TestId id : run.tests_of(settle->attempt))
    has_failure_ |= run.tests[id].decided && fails_the_run(run.verdict_of(run.tests[id]).status);
}

}  // namespace testberth::cluster
