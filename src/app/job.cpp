#include "app/job.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "app/places.h"
#include "attempt/test_environment.h"
#include "base/text.h"
#include "platform/this_process.h"

namespace testberth::app {

std::string job_of(const Environment& environment) {
  const auto value = [&](const char* name) { return std::string(trim(value_of(environment, name))); };
  if (!value("TESTBERTH_JOB").empty()) return value("TESTBERTH_JOB");

  // The jobs of a matrix have one name, and are told apart only if they are on different runners.
  if (!value("GITHUB_RUN_ID").empty()) {
    return fmt::format("{}-{}-{}-{}", value("GITHUB_RUN_ID"), value("GITHUB_RUN_ATTEMPT"), value("GITHUB_JOB"),
                       value("RUNNER_NAME"));
  }
  for (const char* name : {"CI_JOB_ID", "BUILDKITE_JOB_ID", "CIRCLE_WORKFLOW_JOB_ID", "SYSTEM_JOBID", "BUILD_TAG"}) {
    if (!value(name).empty()) return value(name);
  }
  return "";
}

journal::JobLog job_log(const Environment& environment) {
  return {state_folder(environment), job_of(environment)};
}

Seconds unix_now() {
  return std::chrono::duration<Seconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

run::Membership membership_of(const Environment& environment, const std::string& folder, Role role) {
  if (!policy_of(role).reserves) return {};
  const std::string job = job_of(environment);
  const std::string user = value_of(environment, platform::kConventions.user_variable);
  const std::string who = !job.empty()    ? "job " + job
                          : !user.empty() ? user
                                          : fmt::format("user {}", platform::own_user_id());
  run::Membership membership{ledger_folder(environment), fmt::format("{} in {}", who, folder)};
  if (!policy_of(role).is_suite) membership.family = fmt::format("{} {}", platform::own_user_id(), job);
  const std::string lease = value_of(environment, attempt::kLeaseVariable);
  for (const std::string_view part : split(lease, ';'))
    (membership.parent.empty() ? membership.parent : membership.gpus.emplace_back()) = part;
  return membership;
}

run::Timeline timeline_of(const Options& options, TimeLimit time_limit) {
  run::Timeline timeline{job_of(options.environment), job_log(options.environment).read()};
  const Seconds now = unix_now();
  for (Step& step : timeline.steps) step.start -= now;
  const Seconds origin = std::min(timeline.steps.empty() ? 0 : timeline.steps.front().start, options.began - now);
  if (options.deadline) timeline.deadline = {origin + *options.deadline, *options.deadline};
  if (time_limit && *time_limit - now < (timeline.deadline ? timeline.deadline->at : kNever))
    timeline.deadline = {*time_limit - now, *time_limit - now};
  return timeline;
}

void update_steps(RunRecord& run, const Environment& environment) {
  const std::string job = run.tests.empty() ? job_of(environment) : run.began.job;
  const journal::JobLog log(state_folder(environment), job);
  std::vector<Step> steps = log.read();
  const std::vector<Step>& earlier = run.began.steps;
  if (steps.empty() || steps.size() < earlier.size()) return;
  const bool last_was_cut = log.was_cut_short(steps.back());
  const Seconds origin = run.tests.empty() ? steps.front().start
                         : earlier.empty() ? static_cast<Seconds>(run.began.unix_time)
                                           : steps.front().start - earlier.front().start;
  for (Step& step : steps) step.start -= origin;
  for (size_t place = 0; place < earlier.size(); ++place) {
    if (earlier[place].has_ended)
      steps[place] = earlier[place];  // which may have its usual figures from a history file
  }
  run.job_was_cut = last_was_cut && (run.tests.empty() || steps.size() > earlier.size());
  run.began.steps = std::move(steps);
  run.began.job = job;
}

}  // namespace testberth::app
