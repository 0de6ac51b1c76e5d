#include "report/json_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace testberth::report {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<Bytes>& bytes) {
  return bytes ? Json(*bytes) : Json();
}

Json or_null(Cause cause) {
  return cause == Cause::kNone ? Json() : Json(name_of(cause));
}

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

double rounded(Seconds seconds) {
  return std::round(seconds * 1e6) / 1e6;
}

Json or_null(const std::optional<Seconds>& seconds) {
  return seconds ? Json(rounded(*seconds)) : Json();
}

Json step_json(const Step& step) {
  return {{"name", step.name},
          {"start", rounded(step.start)},
          {"seconds", rounded(step.seconds)},
          {"exit_code", step.has_ended ? Json(step.exit_code) : Json()},
          {"output_bytes", or_null(step.output_bytes)},
          {"host_bytes", or_null(step.host_bytes)},
          {"gpu_bytes", or_null(step.gpu_bytes)},
          {"usual_seconds", or_null(step.usual_seconds)},
          {"usual_output_bytes", or_null(step.usual_output_bytes)}};
}

Json compile_json(const Compile& compile) {
  return {{"product", compile.product},
          {"source", or_null(compile.source)},
          {"status", name_of(compile.succeeded ? Status::kPassed : Status::kFailed)},
          {"seconds", rounded(compile.seconds)},
          {"held_seconds", rounded(compile.held_seconds)},
          {"attempts", compile.attempts},
          {"host_bytes", or_null(compile.host_bytes)},
          {"product_bytes", or_null(compile.product_bytes)}};
}

Json attempt_json(const RunRecord& run, const Outcome& outcome) {
  const AttemptRecord& attempt = run.attempt_of(outcome);
  // One that has no end was running when testberth was killed.
  const Ended end = attempt.end.value_or(Ended{.measurement = {.seconds = run.seconds - attempt.start}});
  const TestResult result = outcome.result.value_or(
      TestResult{.verdict = {Status::kFailed, Cause::kInterrupted}, .seconds = end.measurement.seconds});
  std::string_view status = name_of(result.verdict.status);
  Cause cause = result.verdict.cause;
  if (outcome.fate == Fate::kEvicted) {
    status = "evicted";
    cause = Cause::kNone;
  } else if (outcome.is_void()) {
    status = "void";
    if (cause == Cause::kNone) cause = result.evidence.cause;
  }
  Json devices = Json::array();
  Json peaks = Json::array();
  for (const DeviceUse& use : end.measurement.devices) {
    devices.push_back(run.devices[use.device].device.name);
    peaks.push_back({{"device", run.devices[use.device].device.id}, {"bytes", use.peak}});
  }
  for (const DeviceId given : end.measurement.gpu() ? std::vector<DeviceId>() : attempt.gpus)
    devices.push_back(run.devices[given].device.name);
  const Grounds& grounds = outcome.grounds;
  Json neighbours = Json::array();
  for (const TestId test : run.neighbours_of(attempt)) neighbours.push_back(run.tests[test].listed.name);
  return {{"status", status},
          {"cause", or_null(cause)},
          {"start", rounded(attempt.start)},
          {"seconds", rounded(result.seconds)},
          {"batch_size", attempt.tests.size()},
          {"held_seconds", rounded(end.measurement.held_seconds)},
          {"devices", devices},
          {"gpu_peaks", peaks},
          {"neighbours", neighbours},
          {"neighbours_in_other_jobs", attempt.peer_neighbours},
          {"machine", or_null(attempt.machine)},
          {"log", or_null(attempt.log)},
          {"evidence", or_null(grounds.sign.empty() ? result.evidence.text : grounds.sign)},
          {"lack", or_null(grounds.lack)},
          {"not_rerun", grounds.obstacle == Obstacle::kNone ? Json() : Json(name_of(grounds.obstacle))},
          {"with_barriers", attempt.with_barriers},
          {"cpu_seconds", end.measurement.cpu_seconds > 0 ? Json(rounded(end.measurement.cpu_seconds)) : Json()},
          {"cpu_wait_seconds", or_null(end.measurement.cpu_wait_seconds)},
          {"output_bytes", or_null(end.measurement.output_bytes)},
          {"longest_silence_seconds", end.output ? Json(rounded(end.output->longest_silence)) : Json()},
          {"output_was_buffered", end.output && end.output->was_buffered},
          {"activity", end.hang ? Json(name_of(end.hang->activity)) : Json()},
          {"stacks", or_null(end.hang ? end.hang->stacks : "")}};
}

// Over its devices. Only a probe can tell.
Json sum_of(const Measurement& measured, std::int64_t DeviceUse::*figure) {
  if (!measured.gpu() || !std::ranges::all_of(measured.devices, is_probe, &DeviceUse::gauge)) return {};
  std::int64_t sum = 0;
  for (const DeviceUse& use : measured.devices) sum += use.*figure;
  return sum;
}

Json largest_allocations(const Measurement& measured) {
  if (sum_of(measured, &DeviceUse::allocations).is_null()) return {};
  Json all = Json::array();
  for (const Allocation& one : measured.devices.empty() ? std::vector<Allocation>() : measured.devices.front().largest)
    all.push_back({{"bytes", one.bytes}, {"library", or_null(one.library)}, {"function", or_null(one.function)}});
  return all;
}

void add_bottleneck(Json& report, const Bottleneck& found) {
  report["limited_by"] = name_of(found.limit);
  report["limiting_tests"] = found.tests;
  for (const Prediction& one : found.predictions)
    report["predictions"].push_back(
        {{"change", name_of(one.change)}, {"seconds", rounded(one.seconds)}, {"helps", one.helps}});
}

Json inquiry_json(const RunRecord& run, const Inquiry& inquiry) {
  const auto rate = [](const FailureRate& it) { return Json{{"failures", it.failures}, {"runs", it.runs}}; };
  Json others = Json::array();
  for (const TestId other : inquiry.others) others.push_back(run.tests[other].listed.name);
  return {{"test", run.tests[inquiry.test].listed.name},
          {"answer", name_of(inquiry.answer)},
          {"others", others},
          {"resource", or_null(inquiry.resource)},
          {"alone", rate(inquiry.alone)},
          {"with_others", rate(inquiry.with_others)},
          {"trials", inquiry.trials},
          {"log", or_null(inquiry.log)}};
}

Json test_json(const RunRecord& run, const TestRecord& test) {
  const Verdict verdict = test.verdict();
  const Measurement& measured = run.measurement_of(test);
  Json attempts = Json::array();
  for (const Outcome& outcome : test.outcomes) {
    if (run.attempt_of(outcome).launched) attempts.push_back(attempt_json(run, outcome));
  }
  return {
      {"id", test.listed.id()},
      {"name", test.listed.name},
      {"labels", test.listed.labels},
      {"status", name_of(verdict.status)},
      {"cause", or_null(verdict.cause)},
      {"reason", or_null(verdict.reason)},
      {"seconds", rounded(test.seconds())},
      {"batch_size", run.batch_size_of(test)},
      {"host_bytes", or_null(measured.host)},
      {"gpu_bytes", or_null(measured.gpu())},
      {"gpu_overhead_bytes", or_null(measured.devices.empty() ? measured.gpu() : measured.devices.front().overhead)},
      {"gpu_worker_bytes",
       measured.worker_host && !measured.devices.empty() ? Json(measured.devices.front().kept) : Json()},
      {"gpu_measured_by",
       measured.gpu() ? Json(name_of(measured.devices.empty() ? measured.gauge : measured.devices.front().gauge))
                      : Json()},
      {"gpu_managed_bytes", sum_of(measured, &DeviceUse::managed)},
      {"gpu_allocations", sum_of(measured, &DeviceUse::allocations)},
      {"gpu_largest_allocations", largest_allocations(measured)},
      {"attempts", attempts}};
}

}  // namespace

std::string json_report(const RunRecord& run, const std::vector<Finding>& findings) {
  Json report{{"format", 1},
              {"complete", run.complete()},
              {"seconds", rounded(run.seconds)},
              {"limited_by", Json()},
              {"limiting_tests", Json::array()},
              {"predictions", Json::array()},
              {"devices", Json::array()},
              {"tests", Json::array()},
              {"steps", Json::array()},
              {"compiles", Json::array()},
              {"inquiries", Json::array()},
              {"findings", Json::array()}};
  if (run.bottleneck) add_bottleneck(report, *run.bottleneck);
  for (const auto& [test, inquiry] : run.inquiries) report["inquiries"].push_back(inquiry_json(run, inquiry));
  for (const Step& step : run.began.steps) report["steps"].push_back(step_json(step));
  for (const Compile& compile : run.compiles) report["compiles"].push_back(compile_json(compile));
  for (const Device* gpu : run.gpus()) {
    report["devices"].push_back({{"id", gpu->id},
                                 {"name", gpu->name},
                                 {"bytes", gpu->capacity()},
                                 {"shares_host_memory", gpu->shares_host_memory},
                                 {"vendor", or_null(gpu->property("vendor"))},
                                 {"driver", or_null(gpu->property("driver"))},
                                 {"granted", gpu->is_granted}});
  }
  for (const TestRecord& test : run.tests) report["tests"].push_back(test_json(run, test));
  for (const Finding& finding : findings) {
    report["findings"].push_back(
        {{"kind", name_of(finding.kind)}, {"subject", finding.subject}, {"message", finding.message()}});
  }
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace testberth::report
