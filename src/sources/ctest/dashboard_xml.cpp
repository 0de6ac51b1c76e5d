#include "sources/ctest/dashboard_xml.h"

#include <filesystem>

#include "base/paths.h"
#include "base/text.h"
#include "report/ctest_words.h"
#include "report/xml.h"

namespace testberth::ctest {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += 3) {
    unsigned bits = 0;
    for (size_t k = i; k < i + 3; ++k)
      bits = bits << 8U | (k < bytes.size() ? static_cast<unsigned char>(bytes[k]) : 0U);
    for (size_t k = 0; k < 4; ++k) text += i + k <= bytes.size() ? kDigits[(bits >> (18 - 6 * k)) & 63U] : '=';
  }
  return text;
}

pugi::xml_node add_measurement(pugi::xml_node parent, std::string_view name, std::string_view value,
                               std::string_view type = "text/string") {
  const pugi::xml_node element = parent.append_child("NamedMeasurement");
  report::set_attribute(element, "type", type);
  report::set_attribute(element, "name", name);
  report::add_element(element, "Value", value);
  return element;
}

void attach(pugi::xml_node parent, std::string_view name, const std::filesystem::path& file,
            const Dashboard& dashboard) {
  const auto archive = dashboard.archive(path_text(file));
  if (!archive)
    return static_cast<void>(add_measurement(parent, name, fmt::format("File {} not found", path_text(file))));
  const pugi::xml_node element = add_measurement(parent, name, base64(*archive), "file");
  report::set_attribute(element, "encoding", "base64");
  report::set_attribute(element, "compression", "tar/gzip");
  report::set_attribute(element, "filename", file.filename().string());
}

void add_printed_measurements(pugi::xml_node results, const report::KeptOutput& output, const Dashboard& dashboard) {
  for (const std::string& text : output.measurements) {
    pugi::xml_document fragment;
    if (!fragment.load_string(text.c_str())) continue;
    const pugi::xml_node tag = fragment.first_child();
    const std::string_view name = tag.attribute("name").value();
    if (std::string_view(tag.name()).ends_with("File")) {
      attach(results, name, trim(tag.child_value()), dashboard);
    } else {
      add_measurement(results, name, tag.child_value(), tag.attribute("type").as_string("text/string"));
    }
  }
}

std::string path_of(const RunRecord& run, const Test& test) {
  return test.directory.starts_with(run.began.directory) ? "." + test.directory.substr(run.began.directory.size())
                                                         : test.directory;
}

void add_test(pugi::xml_node testing, const RunRecord& run, const TestRecord& record, const Test& test,
              const Dashboard& dashboard, const report::OutputLimits& limits) {
  const Verdict verdict = record.verdict();
  const AttemptRecord& attempt = run.attempt_of(record.decisive());
  const report::KeptOutput output = report::kept_output(run, record.decisive(), limits);
  const bool passed = verdict.status == Status::kPassed;
  const bool failed = verdict.status == Status::kFailed;
  const std::string command = attempt.launched ? report::command_line(test, attempt.executable) : "";

  pugi::xml_node element = testing.append_child("Test");
  report::set_attribute(element, "Status", passed ? "passed" : failed ? "failed" : "notrun");
  report::add_element(element, "Name", test.name);
  report::add_element(element, "Path", path_of(run, test));
  report::add_element(element, "FullName", path_of(run, test) + "/" + test.name);
  report::add_element(element, "FullCommandLine", command);
  pugi::xml_node results = element.append_child("Results");
  if (failed) add_measurement(results, "Exit Code", report::status_word(verdict));
  if (failed) add_measurement(results, "Exit Value", std::to_string(verdict.exit_code));
  add_printed_measurements(results, output, dashboard);
  if (passed || failed) {
    add_measurement(results, "Execution Time", fmt::format("{:.6f}", record.seconds()), "numeric/double");
    if (!verdict.reason.empty()) add_measurement(results, passed ? "Pass Reason" : "Fail Reason", verdict.reason);
  }
  add_measurement(results, "Processors", std::to_string(test.processors), "numeric/double");
  add_measurement(
      results, "Completion Status",
      attempt.end && !attempt.end->details.empty() ? attempt.end->details : report::completion_status(verdict));
  add_measurement(results, "Command Line", command);
  add_measurement(results, "Environment", join(test.environment, "\n"));
  for (const auto& [name, value] : test.measurements) add_measurement(results, name, value);
  report::add_element(results.append_child("Measurement"), "Value", output.text);
  for (const std::string& file : test.attached_files) attach(element, "Attached File", file, dashboard);
  for (const std::string& file : passed ? std::vector<std::string>() : test.attached_files_on_fail)
    attach(element, "Attached File", file, dashboard);
  const pugi::xml_node labels = record.listed.labels.empty() ? pugi::xml_node() : element.append_child("Labels");
  for (const std::string& label : record.listed.labels) report::add_element(labels, "Label", label);
}

}  // namespace

std::string dashboard_xml(const RunRecord& run, const std::vector<Test>& tests, const Dashboard& dashboard,
                          const report::OutputLimits& limits) {
  pugi::xml_document document;
  pugi::xml_node site = document.append_child("Site");
  report::set_attribute(site, "BuildName", run.began.build_name.empty() ? "(empty)" : run.began.build_name);
  report::set_attribute(site, "BuildStamp", dashboard.stamp);
  report::set_attribute(site, "Name", run.began.site.empty() ? "(empty)" : run.began.site);
  report::set_attribute(site, "Generator", dashboard.generator);
  report::set_attribute(site, "OSName", "Linux");
  for (const std::string& label : run.began.subprojects) {
    const pugi::xml_node subproject = site.append_child("Subproject");
    report::set_attribute(subproject, "name", label);
    report::add_element(subproject, "Label", label);
  }
  pugi::xml_node testing = site.append_child("Testing");
  report::add_element(testing, "StartDateTime", report::ctest_date(run, 0));
  report::add_element(testing, "StartTestTime", std::to_string(run.began.unix_time));
  const pugi::xml_node list = testing.append_child("TestList");
  for (TestId id = 0; id < tests.size(); ++id) {
    if (run.tests[id].outcomes.empty()) continue;
    report::add_element(list, "Test", path_of(run, tests[id]) + "/" + tests[id].name);
    add_test(testing, run, run.tests[id], tests[id], dashboard, limits);
  }
  report::add_element(testing, "EndDateTime", report::ctest_date(run, run.seconds));
  report::add_element(testing, "EndTestTime",
                      std::to_string(run.began.unix_time + static_cast<std::int64_t>(run.seconds)));
  report::add_element(testing, "ElapsedMinutes", std::to_string(static_cast<int>(run.seconds / 60)));
  return report::serialized(document);
}

}  // namespace testberth::ctest
