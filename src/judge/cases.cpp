#include "judge/cases.h"

#include <algorithm>

#include "core/text.h"

namespace testberth::judge {
namespace {

constexpr size_t kKeptOfLine = 1 << 14;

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

}  // namespace

void CaseReader::feed(std::string_view output) {
  while (!output.empty()) {
    const size_t length = std::min(output.find('\n'), output.size() - 1) + 1;
    line_ += output.substr(0, length);
    output.remove_prefix(length);
    offset_ += length;
    if (line_.ends_with('\n')) {
      read_line(trim(line_));
      line_.clear();
      line_begin_ = offset_;
    } else if (line_.size() > 2 * kKeptOfLine) {
      line_.erase(0, line_.size() - kKeptOfLine);
    }
  }
}

// Only the running case's own markers count: a case may print others', as gtest's own tests do.
void CaseReader::read_line(std::string_view line) {
  if (!last_is_running_) {
    const std::string_view begun = case_after(line, "[ RUN      ] ");
    if (begun.empty()) return note_suite_failure(line);
    last_ = begun;
    last_is_running_ = true;
    seen_.try_emplace(last_, CaseResult{.verdict = {Status::kPassed}, .log_begin = line_begin_});
    return;
  }
  const bool failed = case_after(line, "[  FAILED  ] ") == last_;
  const bool skipped = case_after(line, "[  SKIPPED ] ") == last_;
  if (!failed && !skipped && case_after(line, "[       OK ] ") != last_) return;
  CaseResult& result = seen_.at(last_);
  if (failed) result.verdict = {Status::kFailed, Cause::kTest};
  if (skipped && result.verdict.status == Status::kPassed)
    result.verdict = {.status = Status::kSkipped, .reason = "GTEST_SKIP"};
  result.seconds += seconds_in(line);
  result.log_end = offset_;
  last_is_running_ = false;
}

// The summary names each suite whose setup or teardown failed. That goes to the last of its cases.
void CaseReader::note_suite_failure(std::string_view line) {
  if (!line.ends_with(": SetUpTestSuite or TearDownTestSuite")) return;
  const std::string_view named = case_after(line, "[  FAILED  ] ");
  const std::string suite = std::string(named.substr(0, named.find(':'))) + ".";
  CaseResult* last = nullptr;
  for (auto& [name, result] : seen_) {
    if (name.starts_with(suite) && (last == nullptr || result.log_begin > last->log_begin)) last = &result;
  }
  if (last == nullptr) return;
  last->verdict = {.status = Status::kFailed, .cause = Cause::kTest, .reason = "Its suite's setup or teardown failed."};
  last->log_end = offset_;
}

std::vector<CaseResult> CaseReader::results(const std::vector<Test>& tests, const std::vector<TestId>& batch,
                                            const Verdict& process, Seconds seconds) const {
  std::vector<CaseResult> results;
  std::optional<size_t> last;
  bool any_failed = false;
  for (const TestId id : batch) {
    const auto seen = seen_.find(tests[id].gtest_case.name);
    if (seen == seen_.end()) continue;
    if (seen->first == last_) last = results.size();
    results.emplace_back(seen->second).test = id;
    seconds -= seen->second.seconds;
    any_failed |= seen->second.verdict.status == Status::kFailed;
  }
  const bool is_unfinished = results.empty() || last_is_running_;
  if (results.empty()) results.push_back({.test = batch.front()});
  const bool is_owned_up_to = any_failed && process.cause == Cause::kTest;
  if (!is_unfinished && (is_owned_up_to || process.status == Status::kPassed)) return results;

  CaseResult& blamed = results[last.value_or(results.size() - 1)];
  const Verdict left_early{
      .status = Status::kFailed, .cause = Cause::kTest, .reason = "The program exited without a result for this case."};
  blamed.verdict = process.status == Status::kPassed ? left_early : process;
  blamed.seconds += std::max(seconds, 0.0);
  blamed.log_end = offset_;
  return results;
}

}  // namespace testberth::judge
