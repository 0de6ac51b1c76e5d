#include "cases/gtest_reader.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::cases {
namespace {

constexpr const char* kFailedAndExitedWith0 = "It printed a failure, and its program exited with 0 all the same.";
constexpr const char* kNoResult = "Its program told no result for it.";

void go_by_exit_code(TestResult& result, Status status, const char* reason) {
  result.verdict = {.status = status, .reason = reason};
  result.is_by_exit_code = true;
}

// The case that follows `marker`, which may come after output that had no newline.
std::string_view case_after(std::string_view line, std::string_view marker) {
  const size_t at = line.rfind(marker);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + marker.size());
  return line.substr(0, line.find_first_of(" ,\r"));
}

Seconds seconds_in(std::string_view line) {
  const std::string_view time = line.substr(line.rfind('(') + 1);
  return static_cast<double>(parse_integer(time.substr(0, time.find(' '))).value_or(0)) / 1000;
}

// Whether no further attempt could get at the cases that have no result.
bool is_last_word(const CaseReader::BatchEnd& end, bool told_nothing) {
  if (end.process.status == Status::kPassed) return end.is_whole || (told_nothing && !end.may_restart);
  return end.is_whole && told_nothing && end.process.cause != Cause::kInterrupted;
}

}  // namespace

void CaseReader::feed(std::string_view output) {
  lines_.feed(output, [this](const LineBuffer::Line& line) {
    if (line.ending_size > 0) read_line(trim(line.text()));
  });
}

// Only the running case's own markers count: a case may print others', as gtest's own tests do.
void CaseReader::read_line(std::string_view line) {
  if (!last_is_running_) {
    const std::string_view begun = case_after(line, "[ RUN      ] ");
    is_tearing_down_ |= line.ends_with("Global test environment tear-down");
    failed_at_exit_ |=
        is_tearing_down_ && (line.ends_with(": Failure") || line.find("Sanitizer: ") != std::string_view::npos);
    if (begun.empty()) return note_suite_failure(line);
    is_tearing_down_ = false;
    last_ = begun;
    last_is_running_ = true;
    seen_.try_emplace(last_, TestResult{.verdict = {Status::kPassed}, .log_begin = lines_.line_begin(), .log_end = 0});
    return;
  }
  const bool failed = case_after(line, "[  FAILED  ] ") == last_;
  const bool skipped = case_after(line, "[  SKIPPED ] ") == last_;
  if (!failed && !skipped && case_after(line, "[       OK ] ") != last_) return;
  TestResult& result = seen_.at(last_);
  if (failed) result.verdict = {Status::kFailed, Cause::kTest};
  if (skipped && result.verdict.status == Status::kPassed)
    result.verdict = {.status = Status::kSkipped, .reason = "GTEST_SKIP"};
  result.seconds += seconds_in(line);
  result.log_end = lines_.offset();
  last_is_running_ = false;
}

// The summary names each suite whose setup or teardown failed. That goes to the last of its cases.
void CaseReader::note_suite_failure(std::string_view line) {
  if (!line.ends_with(": SetUpTestSuite or TearDownTestSuite")) return;
  const std::string_view named = case_after(line, "[  FAILED  ] ");
  const std::string suite = std::string(named.substr(0, named.find(':'))) + ".";
  TestResult* last = nullptr;
  for (auto& [name, result] : seen_) {
    if (name.starts_with(suite) && (last == nullptr || result.log_begin > last->log_begin)) last = &result;
  }
  if (last == nullptr) return;
  last->verdict = {.status = Status::kFailed, .cause = Cause::kTest, .reason = "Its suite's setup or teardown failed."};
  last->log_end = lines_.offset();
}

void CaseReader::blame(std::vector<TestResult>& results, TestResult& last, const BatchEnd& end) const {
  const auto has_failed = [](const TestResult& result) { return result.verdict.status == Status::kFailed; };
  const bool is_owned_up_to = end.process.cause == Cause::kTest && std::ranges::any_of(results, has_failed);
  const bool was_stopped_after_failing = end.process.cause == Cause::kInterrupted && has_failed(last);
  if (!last_is_running_ && is_owned_up_to && failed_at_exit_) {
    // The cases that failed may be void, and a rerun of them alone would lose this.
    const auto other = std::find_if_not(results.rbegin(), results.rend(), has_failed);
    if (other != results.rend())
      other->verdict = {Status::kFailed, Cause::kTest, "Its program failed after its last case."};
  }
  if (!last_is_running_ && (is_owned_up_to || was_stopped_after_failing)) return;
  Seconds untold = end.seconds;
  for (const TestResult& result : results) untold -= result.seconds;
  last.verdict = end.process;
  last.seconds += std::max(untold, 0.0);
  last.log_end = lines_.offset();
}

std::vector<TestResult> CaseReader::results(const std::vector<Test>& tests, const std::vector<TestId>& batch,
                                            const BatchEnd& end) const {
  std::vector<TestResult> results;
  std::vector<TestId> unreached;
  std::optional<size_t> last;
  for (const TestId id : batch) {
    const auto seen = seen_.find(tests[id].split_case.name);
    if (seen == seen_.end()) {
      unreached.push_back(id);
      continue;
    }
    if (seen->first == last_) last = results.size();
    results.emplace_back(seen->second).test = id;
  }
  const bool told_nothing = results.empty();
  const bool has_passed = end.process.status == Status::kPassed;
  if (has_passed) {
    // A case that calls exit(0) does not speak for those before it.
    for (TestResult& result : results) {
      if (result.verdict.status == Status::kFailed && !last_is_running_)
        go_by_exit_code(result, Status::kPassed, kFailedAndExitedWith0);
    }
    if (last && last_is_running_) {
      go_by_exit_code(results[*last], Status::kSkipped, "The program exited with 0 during this case.");
      results[*last].log_end = lines_.offset();
    }
  } else {
    // At least one case gets the failure, so that a batch which crashes at once is not tried for ever.
    if (told_nothing) {
      results.push_back({.test = unreached.front(), .verdict = {Status::kPassed}, .log_end = 0});
      unreached.erase(unreached.begin());
    }
    blame(results, results[last.value_or(results.size() - 1)], end);
  }
  for (const TestId id : is_last_word(end, told_nothing) ? unreached : std::vector<TestId>())
    go_by_exit_code(results.emplace_back(TestResult{.test = id, .log_end = 0}), Status::kSkipped, kNoResult);
  for (TestResult& result : results) result.is_part = true;
  return results;
}

}  // namespace testberth::cases
