#include "report/junit.h"

#include <cmath>
#include <map>

#include "base/text.h"
#include "platform/clock.h"
#include "report/ctest_words.h"
#include "report/device_report.h"
#include "report/memory_summary.h"
#include "report/xml.h"

namespace testberth::report {
namespace {

// ctest has a test that could not be run as skipped, and CI then shows green beside exit code 8.
std::string_view junit_status(const Verdict& verdict) {
  if (verdict.status == Status::kPassed) return "run";
  if (verdict.status == Status::kDisabled) return "disabled";
  return verdict.status == Status::kSkipped || verdict.is_dropped() ? "notrun" : "fail";
}

void add_property(pugi::xml_node properties, const char* name, const std::string& value) {
  const pugi::xml_node property = properties.append_child("property");
  set_attribute(property, "name", name);
  set_attribute(property, "value", value);
}

void add_properties(pugi::xml_node element, const RunRecord& run, const TestRecord& test) {
  const Measurement& measured = run.measurement_of(test);
  const pugi::xml_node properties = element.append_child("properties");
  const auto add = [&](const char* name, const std::string& value) { add_property(properties, name, value); };
  if (!test.listed.labels.empty()) add("cmake_labels", join(test.listed.labels, ";"));
  if (measured.host) add("host_bytes", std::to_string(*measured.host));
  if (const auto gpu = measured.gpu()) add("gpu_bytes", std::to_string(*gpu));
  if (const size_t size = run.batch_size_of(test); size > 1) add("batch_size", std::to_string(size));
}

void add_earlier_attempts(pugi::xml_node element, const RunRecord& run, const TestRecord& test,
                          const OutputLimits& limits) {
  for (const Outcome& outcome : test.outcomes) {
    const Fate fate = outcome.fate.value_or(Fate::kStands);
    const bool is_further_pass =
        (fate == Fate::kRepeated || fate == Fate::kTried) && outcome.has_status(Status::kPassed);
    if (fate == Fate::kStands || !outcome.result || is_further_pass) continue;
    const pugi::xml_node rerun =
        element.append_child(fails_the_run(test.verdict().status) ? "rerunFailure" : "flakyFailure");
    set_attribute(rerun, "message",
                  fate == Fate::kRepeated ? status_word(outcome.result->verdict) : std::string(rerun_reason(outcome)));
    set_attribute(rerun, "type", name_of(fate));
    add_element(rerun, "system-out", kept_output(run, outcome, limits).text);
  }
}

std::string last_lines_of(const std::string& output) {
  constexpr size_t kMost = 4096;
  if (output.size() <= kMost) return output;
  const size_t line = output.find('\n', output.size() - kMost);
  return output.substr(line + 1 < output.size() && line != std::string::npos ? line + 1 : output.size() - kMost);
}

void add_case(pugi::xml_node suite, const RunRecord& run, const TestRecord& test, const OutputLimits& limits) {
  const Verdict verdict = test.verdict();
  const std::string_view status = junit_status(verdict);
  pugi::xml_node element = suite.append_child("testcase");
  set_attribute(element, "name", test.listed.name);
  set_attribute(element, "classname", test.listed.name);
  set_attribute(element, "time", fmt::format("{:.6f}", test.seconds()));
  set_attribute(element, "status", status);
  const std::string output = test.outcomes.empty() ? "" : kept_output(run, test.decisive(), limits).text;
  // GitLab shows only a failure's own text, and takes a case with no such child for passed.
  if (status == "notrun" || status == "disabled")
    set_attribute(element.append_child("skipped"), "message", completion_status(verdict));
  if (status == "fail") {
    set_attribute(add_element(element, "failure", last_lines_of(output)), "message",
                  verdict.status == Status::kNotRun ? completion_status(verdict) : status_word(verdict));
  }
  add_earlier_attempts(element, run, test, limits);
  add_properties(element, run, test);
  add_element(element, "system-out", output);
}

}  // namespace

std::string junit_report(const RunRecord& run, const OutputLimits& limits) {
  std::map<std::string_view, size_t> counts;
  for (const TestRecord& test : run.tests) ++counts[junit_status(test.verdict())];
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuite");
  set_attribute(suite, "name", run.began.build_name.empty() ? "(empty)" : run.began.build_name);
  set_attribute(suite, "tests", std::to_string(run.tests.size()));
  set_attribute(suite, "failures", std::to_string(counts["fail"]));
  set_attribute(suite, "disabled", std::to_string(counts["disabled"]));
  set_attribute(suite, "skipped", std::to_string(counts["notrun"]));
  set_attribute(suite, "hostname", run.began.site);
  set_attribute(suite, "time", fmt::format("{:.0f}", std::floor(run.seconds)));
  set_attribute(suite, "timestamp", platform::local_time_text(run.began.unix_time, "%Y-%m-%dT%H:%M:%S"));
  if (const std::string gpus = gpus_in_short(run); !gpus.empty())
    add_property(suite.append_child("properties"), "gpus", gpus);
  for (const TestRecord& test : run.tests) add_case(suite, run, test, limits);
  return serialized(document);
}

}  // namespace testberth::report
