#include "report/spans.h"

#include <algorithm>
#include <numeric>

namespace testberth::report {
namespace {

std::string_view outcome_word(const Outcome& outcome) {
  if (outcome.fate == Fate::kEvicted) return "evicted";
  if (outcome.is_void()) return "void";
  return name_of(outcome.result ? outcome.result->verdict.status : Status::kFailed);
}

Span span_of(const RunRecord& run, const AttemptRecord& attempt) {
  Span span{.begin = attempt.start, .end = run.seconds, .outcome = outcome_word(run.gravest_outcome_of(attempt))};
  if (attempt.end) {
    const Measurement& measured = attempt.end->measurement;
    span.end = attempt.start + measured.seconds;
    span.host = measured.host;
    for (const DeviceUse& use : measured.devices) span.gpus.emplace_back(use.device, use.peak);
  } else if (!attempt.curve.empty()) {
    span.host = std::ranges::max(attempt.curve, {}, &AttemptRecord::Point::host).host;
    const Bytes gpu = std::ranges::max(attempt.curve, {}, &AttemptRecord::Point::gpu).gpu;
    for (DeviceId id = kHost + 1; id < run.devices.size() && span.gpus.empty(); ++id) {
      if (in_pool(attempt.used, id) > 0) span.gpus.emplace_back(id, gpu);
    }
  }
  span.end = std::max(span.begin, span.end);
  for (const AttemptRecord::Pause& hold : attempt.holds) {
    if (hold.begin < span.end) span.holds.push_back({hold.begin, std::min(hold.end, span.end)});
  }
  return span;
}

}  // namespace

std::vector<Span> spans_of(const RunRecord& run) {
  std::vector<Span> spans;
  spans.reserve(run.attempts.size());
  for (const AttemptRecord& attempt : run.attempts) spans.push_back(span_of(run, attempt));

  std::vector<AttemptId> by_start(spans.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::stable_sort(by_start, {}, [&](AttemptId id) { return spans[id].begin; });
  std::vector<Seconds> busy_until;
  for (const AttemptId id : by_start) {
    Span& span = spans[id];
    while (span.slot < busy_until.size() && busy_until[span.slot] > span.begin) ++span.slot;
    busy_until.resize(std::max(busy_until.size(), span.slot + 1));
    busy_until[span.slot] = span.end;
  }
  return spans;
}

std::vector<AttemptRecord::Point> curve_of(const AttemptRecord& attempt, const Span& span) {
  std::vector<AttemptRecord::Point> curve = attempt.curve;
  if (curve.empty() && span.host) curve.push_back({span.begin, *span.host, 0});
  // Nor do samples tell a device apart that shares the host's memory.
  if (!span.gpus.empty() && std::ranges::all_of(curve, [](const auto& point) { return point.gpu == 0; })) {
    for (AttemptRecord::Point& point : curve) point.gpu = span.gpus.front().second;
  }
  return curve;
}

}  // namespace testberth::report
