#include "app/conclusion.h"

#include <algorithm>

#include "app/github_actions.h"
#include "app/history_store.h"
#include "app/output.h"
#include "app/reports.h"
#include "findings/findings.h"
#include "report/memory_summary.h"

namespace testberth::app {

Ending conclude(const RunRecord& run, const Options& options, const Conclusion& conclusion, report::Console* console,
                std::vector<Finding> findings) {
  for (Finding& finding : findings::findings_of(run)) findings.push_back(std::move(finding));
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  const Result<> written = write_reports(options, conclusion.reports, run, findings);
  if (const auto updated = conclusion.updates_history_file ? update_history_file(options, run) : Result<>(); !updated)
    print_warning(updated.error().message);
  console != nullptr ? console->summarize(run, findings) : print(report::memory_summary(run, findings, {}));
  if (has_own_lines()) tell_github_actions(options.environment, run, findings);
  if (!written) return refuse(written.error(), kExitFailure);
  const bool has_no_tests = std::ranges::all_of(
      run.tests, [&](const TestRecord& test) { return test.verdict().status == Status::kDisabled; });
  const bool has_failed = run.failed() || fail_the_run(findings);
  return {has_failed || !run.complete() || (has_no_tests && conclusion.no_tests_is_error) ? kExitFailure
                                                                                          : kExitSuccess};
}

}  // namespace testberth::app
