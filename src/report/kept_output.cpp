#include "report/kept_output.h"

#include "base/parsing.h"
#include "model/output_tags.h"
#include "report/attempt_log.h"
#include "report/console.h"

namespace testberth::report {
namespace {

constexpr size_t kRoomForTags = 1 << 20;
constexpr size_t kLargestFullOutput = size_t{256} << 20U;

// The log, or if it is long, `each_end` bytes or more from both its ends.
std::string ends_of(const Log& log, size_t each_end) {
  std::string text;
  bool wants_all = false;
  static_cast<void>(read_log(log, [&](std::string_view piece) {
    const size_t from = text.size() - std::min<size_t>(text.size(), 32);
    wants_all |= (text += piece).find("CTEST_FULL_OUTPUT", from) != std::string::npos;
    const size_t kept = wants_all ? kLargestFullOutput / 2 : each_end;
    if (text.size() > 3 * kept) text.erase(kept, text.size() - 2 * kept);
  }));
  return text;
}

std::string without_tag_lines(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find_first_of(std::string_view("\n\0", 2)));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    while (line.ends_with('\r')) line.remove_suffix(1);
    if (!is_tag_line(line)) kept.append(line).push_back('\n');
  }
  return kept;
}

void take_measurements(KeptOutput& output) {
  for (const std::string name : {"CTestMeasurement", "DartMeasurement"}) {
    for (size_t begin = 0; (begin = output.text.find("<" + name, begin)) != std::string::npos;) {
      const size_t end = output.text.find('>', output.text.find("</" + name, begin));
      if (end == std::string::npos) break;
      output.measurements.push_back(output.text.substr(begin, end + 1 - begin));
      output.text.erase(begin, end + 1 - begin);
    }
  }
}

void cut_to(std::string& text, size_t limit, Truncation truncation) {
  if (limit == 0 || text.size() <= limit || text.find("CTEST_FULL_OUTPUT") != std::string::npos) return;
  const auto at_character = [&](size_t offset) {
    while (offset > 0 && offset < text.size() && continues_a_character(text[offset])) --offset;
    return offset;
  };
  const size_t head = truncation == Truncation::kHead ? 0 : truncation == Truncation::kMiddle ? limit / 2 : limit;
  const size_t begin = at_character(head);
  const size_t end = at_character(text.size() - (limit - head));
  text.replace(
      begin, end - begin,
      fmt::format("{}\n[This part of the test output was removed since it exceeds the threshold of {} bytes.]\n{}",
                  truncation == Truncation::kHead ? "" : "...", limit, truncation == Truncation::kTail ? "" : "..."));
}

}  // namespace

Result<Truncation> parse_truncation(const std::string& text) {
  return parse_choice<Truncation>(
      text, {{"tail", Truncation::kTail}, {"middle", Truncation::kMiddle}, {"head", Truncation::kHead}});
}

KeptOutput kept_output(const RunRecord& run, const Outcome& outcome, const OutputLimits& limits) {
  const Verdict verdict = outcome.result ? outcome.result->verdict : Verdict{Status::kFailed};
  if (verdict.status == Status::kDisabled) return {"Disabled"};
  if (verdict.status == Status::kNotRun) return {verdict.reason};

  const size_t limit = verdict.status == Status::kPassed ? limits.passed : limits.failed;
  KeptOutput output{
      without_tag_lines(ends_of(log_of(run, outcome), limit == 0 ? kLargestFullOutput / 2 : limit + kRoomForTags))};
  take_measurements(output);
  cut_to(output.text, limit, limits.truncation);
  return output;
}

}  // namespace testberth::report
