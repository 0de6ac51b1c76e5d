#include "report/page_details.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "report/attempt_log.h"
#include "report/log_excerpt.h"

namespace testberth::report {
namespace {

using CurvePoint = AttemptRecord::Point;

constexpr size_t kBytesPerPoint = 17;  // about what one takes as text
constexpr size_t kMostCurvePoints = 400;
constexpr size_t kBudgetForFailures = 16'000'000;
constexpr size_t kLongestFailingLog = 128 << 10;
constexpr size_t kLongestPassingLog = 16 << 10;
constexpr size_t kShortestLog = 512;

double in_mebibytes(Bytes bytes) {
  const double amount = static_cast<double>(bytes) / kMiB;
  return amount < 10 ? std::ceil(amount * 10) / 10 : std::round(amount);
}

// Neighbouring points become one with the largest of their figures, so no peak is lost.
std::vector<CurvePoint> thinned(const std::vector<CurvePoint>& curve, size_t most) {
  if (curve.size() <= most) return curve;
  std::vector<CurvePoint> kept;
  for (size_t i = 0; i < curve.size(); ++i) {
    if (i * most / curve.size() == kept.size()) kept.push_back(curve[i]);
    kept.back().host = std::max(kept.back().host, curve[i].host);
    kept.back().gpu = std::max(kept.back().gpu, curve[i].gpu);
  }
  return kept;
}

JsonText passages_json(const std::optional<LogExcerpt>& excerpt) {
  if (!excerpt) return {};
  return JsonText::array_of(*excerpt, [](const LogPassage& passage) {
    return JsonText::array({passage.text, passage.arrival, passage.left_out});
  });
}

using LogKey = std::pair<TestId, AttemptId>;

// Each log gets an equal share of what those before it have left.
void add_logs(std::vector<JsonText>& rows, const RunRecord& run, const std::vector<LogKey>& logs, size_t budget,
              size_t longest) {
  size_t remaining = logs.size();
  for (const auto& [test, attempt] : logs) {
    const size_t share = std::clamp(budget / remaining--, kShortestLog, longest);
    JsonText row =
        JsonText::array({test, attempt, passages_json(log_excerpt(run, run.tests[test].outcome_in(attempt), share))});
    if (row.text().size() >= budget) return;
    budget -= row.text().size() + 1;
    rows.push_back(std::move(row));
  }
}

}  // namespace

JsonText page_curves(const RunRecord& run, const std::vector<Span>& spans, size_t budget) {
  // Each attempt has one point, and a share of the others by its width on the timeline.
  const size_t spare_points = std::max(budget / kBytesPerPoint, spans.size()) - spans.size();
  Seconds total = 1e-6;
  for (const Span& span : spans) total += span.end - span.begin;

  std::vector<JsonText> curves;
  for (AttemptId id = 0; id < spans.size(); ++id) {
    const Span& span = spans[id];
    const double share = static_cast<double>(spare_points) * (span.end - span.begin) / total;
    const size_t most = share < kMostCurvePoints ? 1 + static_cast<size_t>(share) : kMostCurvePoints;
    std::vector<JsonText> numbers;
    for (const CurvePoint& point : thinned(curve_of(run.attempts[id], span), most))
      numbers.insert(numbers.end(), {point.time - span.begin, in_mebibytes(point.host), in_mebibytes(point.gpu)});
    curves.push_back(JsonText::array(numbers));
  }
  return JsonText::array(curves);
}

JsonText page_trends(const RunRecord& run, const TrendOf& trend_of, size_t budget) {
  if (!trend_of || run.tests.empty()) return JsonText::array({});
  const size_t most = budget / kBytesPerPoint / run.tests.size();
  return JsonText::array_of(run.tests, [&](const TestRecord& test) {
    const std::vector<TrendPoint> trend = trend_of(test.listed);
    std::vector<JsonText> numbers;
    for (size_t i = trend.size() - std::min(trend.size(), most); i < trend.size(); ++i) {
      const TrendPoint& point = trend[i];
      numbers.insert(numbers.end(),
                     {point.seconds, in_mebibytes(point.host),
                      point.gpu ? JsonText(in_mebibytes(*point.gpu)) : JsonText(), point.passed ? 1 : 0});
    }
    return JsonText::array(numbers);
  });
}

JsonText page_logs(const RunRecord& run, size_t budget) {
  std::vector<LogKey> failing;
  std::vector<LogKey> passing;
  for (TestId id = 0; id < run.tests.size(); ++id) {
    const TestRecord& test = run.tests[id];
    for (const Outcome& outcome : test.outcomes) {
      if (!has_log(run.attempt_of(outcome))) continue;
      const bool has_failed =
          (!outcome.result || outcome.has_status(Status::kFailed)) && outcome.fate != Fate::kEvicted;
      const bool went_wrong =
          &outcome == &test.decisive() ? fails_the_run(test.verdict().status) : has_failed || outcome.is_void();
      (went_wrong ? failing : passing).emplace_back(id, outcome.attempt);
    }
  }
  std::vector<JsonText> rows;
  add_logs(rows, run, failing, kBudgetForFailures, kLongestFailingLog);
  add_logs(rows, run, passing, budget, kLongestPassingLog);
  return JsonText::array(rows);
}

JsonText page_allocations(const RunRecord& run, size_t budget) {
  std::vector<std::pair<AttemptId, const DeviceUse*>> uses;
  for (const AttemptRecord& attempt : run.attempts) {
    if (!attempt.end) continue;
    for (const DeviceUse& use : attempt.end->measurement.devices) {
      if (use.allocations > 0 || !use.largest.empty()) uses.emplace_back(attempt.id, &use);
    }
  }
  std::ranges::stable_sort(uses, std::greater(), [](const auto& one) { return one.second->peak; });

  const auto triple = [](const Allocation& it) { return JsonText::array({it.bytes, it.library, it.function}); };
  std::vector<JsonText> rows;
  for (const auto& [attempt, use] : uses) {
    JsonText row = JsonText::array({attempt, use->device, use->allocations, JsonText::array_of(use->largest, triple)});
    if (row.text().size() >= budget) break;
    budget -= row.text().size() + 1;
    rows.push_back(std::move(row));
  }
  return JsonText::object({{"rows", JsonText::array(rows)}, {"isCut", rows.size() < uses.size()}});
}

JsonText page_stacks(const RunRecord& run) {
  std::vector<AttemptId> hung;
  for (AttemptId id = 0; id < run.attempts.size(); ++id) {
    const std::optional<Ended>& end = run.attempts[id].end;
    if (end && end->hang && !end->hang->stacks.empty()) hung.push_back(id);
  }
  return JsonText::array_of(hung, [&](AttemptId id) {
    const size_t share = std::min(kBudgetForFailures / hung.size(), kLongestFailingLog);
    return JsonText::array({id, passages_json(file_excerpt(run.attempts[id].end->hang->stacks, share))});
  });
}

}  // namespace testberth::report
