#include "app/build_record.h"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "findings/findings.h"
#include "journal/journal.h"

namespace testberth::app {
namespace {

std::filesystem::path compile_journals_in(const suite::Workspace& workspace) {
  return workspace.records_folder / "compiles";
}

Compile compile_in(const RunRecord& run) {
  const TestRecord& test = run.tests.front();
  const Measurement& measured = run.measurement_of(test);
  Compile compile{test.listed.name,     test.listed.source, !run.failed(), measured.running_seconds(), 0,
                  test.outcomes.size(), measured.host};
  for (const AttemptRecord& attempt : run.attempts) {
    compile.held_seconds += attempt.end ? attempt.end->measurement.held_seconds : 0;
    if (!attempt.end || !attempt.end->is_cache_hit) continue;

    // What it took when it was last compiled, if it ever was.
    const Profile* known = profile_for(test.listed.profiles, {});
    compile.host_bytes = known == nullptr ? std::nullopt : std::optional(known->host);
    compile.seconds = known == nullptr ? 0 : known->seconds;
  }
  compile.product_bytes = measured.product_bytes;
  compile.cpu_wait_seconds = measured.cpu_wait_seconds.value_or(0);
  return compile;
}

}  // namespace

std::filesystem::path compile_journal_in(const suite::Workspace& workspace, const std::string& product) {
  return compile_journals_in(workspace) / (digest_of(product) + ".jsonl");
}

BuildRecord read_build_record(const suite::Workspace& workspace) {
  namespace fs = std::filesystem;
  BuildRecord build;
  std::error_code error;
  for (fs::directory_iterator entry(compile_journals_in(workspace), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const auto run = journal::read_journal(*entry, [](const RunRecord& /*so_far*/, const Event& /*event*/) {});
    if (!run || run->tests.size() != 1 || run->interrupted || entry->path().extension() != ".jsonl") continue;
    const Compile compile = compile_in(*run);
    std::error_code ignored;
    if (compile.succeeded && !fs::exists(fs::path(workspace.directory) / compile.product, ignored)) continue;
    build.compiles.push_back(compile);
    for (Finding& finding : findings::findings_of(*run)) build.findings.push_back(std::move(finding));
  }
  std::ranges::sort(build.compiles, {}, &Compile::product);
  std::ranges::sort(build.findings, {}, [](const Finding& finding) { return std::tie(finding.kind, finding.subject); });
  return build;
}

}  // namespace testberth::app
