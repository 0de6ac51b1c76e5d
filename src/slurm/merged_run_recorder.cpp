#include "slurm/merged_run_recorder.h"

#include "report/attempt_log.h"

namespace testberth::slurm {

MergedRunRecorder::MergedRunRecorder(const run::Request& request, const ConsoleSink& sink)
    : request_(request),
      sink_(sink),
      recorder_(request, [this](std::string_view topic, const std::string& message) { warn_once(topic, message); }),
      tests_(recorder_.list(request.tests)),
      merger_([this](const RunRecord& run, const Event& event) { record(run, event); }) {}

void MergedRunRecorder::begin(int machines, int jobs_on_each, const DeviceFound& host) {
  if (has_begun()) return;
  RunBegan began = run::beginning_of(request_, tests_);
  began.jobs = static_cast<int>(std::min(std::int64_t{jobs_on_each} * machines, shards::kMostJobs));
  began.unix_time = unix_time_;
  began.machines = machines;
  merger_.note(0, began);
  merger_.note(0, host);
}

void MergedRunRecorder::warn_once(std::string_view topic, const std::string& message) {
  if (warned_.emplace(topic).second) warn(message);
}

void MergedRunRecorder::tick(Seconds now) {
  if (has_begun()) merger_.note(now, Tick{});
  recorder_.flush_journal();
}

RunRecord MergedRunRecorder::end(Seconds now) && {
  if (request_.check_budgets) merger_.note(now, request_.check_budgets(merger_.run()));
  merger_.note(now, RunEnded{});
  recorder_.flush_journal();
  return std::move(merger_).finish();
}

void MergedRunRecorder::record(const RunRecord& run, const Event& event) {
  recorder_.store(run, event);
  if (const auto* ended = std::get_if<Ended>(&event); ended != nullptr && sink_.wants_output) {
    static_cast<void>(report::read_log(report::log_of(run, run.attempts[ended->attempt]), [&](std::string_view piece) {
      sink_.console.show_output(run, ended->attempt, piece);
    }));
  }
  sink_.console.show(run, event);
  const auto* settle = std::get_if<Settle>(&event);
  if (settle == nullptr) return;
  // A setup that has passed may fail where it is repeated.
  for (const TestId id : run.attempts[settle->attempt].tests)
    has_failure_ |= run.tests[id].decided && fails_the_run(run.tests[id].verdict().status);
}

}  // namespace testberth::slurm
