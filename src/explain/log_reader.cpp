#include "explain/log_reader.h"

#include <algorithm>
#include <tuple>

namespace testberth::explain {
namespace {

constexpr size_t kMostListed = 1000;
constexpr size_t kMostRunning = 1024;
constexpr size_t kLinesToTry = 1000;
constexpr size_t kLongestName = 500;
constexpr size_t kLongestText = 500;

bool is_likelier(const Sighting& a, const Sighting& b) {
  return std::tie(a.rank, a.line) < std::tie(b.rank, b.line);
}

void merge_into(Sighting& kept, Sighting other) {
  const size_t count = kept.count + other.count - (kept.line == other.line ? 1 : 0);  // a long one comes in parts
  if (is_likelier(other, kept)) kept = std::move(other);
  kept.count = count;
}

// `held` are of one test, so there are no more of them than there are causes.
void hold(std::vector<Sighting>& held, Sighting sighting) {
  const auto same = std::ranges::find(held, sighting.cause, &Sighting::cause);
  if (same == held.end()) return held.push_back(std::move(sighting));
  merge_into(*same, std::move(sighting));
}

std::string_view without_indent(std::string_view line) {
  while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
  return line;
}

// pytest writes Class::name in its summary, and Class.name above the report.
std::string as_in_title(std::string_view id) {
  std::string name(id);
  if (const size_t colons = name.find("::"); colons < name.find('[')) name.replace(colons, 2, ".");
  return name;
}

}  // namespace

LogReader::LogReader(CauseRules& rules)
    : rules_(rules), lines_([this](std::string_view line, size_t number) { read(line, number); }) {}

void LogReader::read(std::string_view line, size_t number) {
  line_number_ = number;
  // A log has these on nearly every line or on none, and the search is not free.
  if (const auto rest = number <= last_with_job_ + kLinesToTry ? after_job_and_step(line) : std::nullopt) {
    line = *rest;
    last_with_job_ = number;
  }
  line = without_indent(without_time_stamp(line));
  // A backtrace numbers its lines too, so inside a failed test's output the number must be that of a running test.
  if (const auto numbered = as_numbered(line);
      numbered && (unnumbered_.test.empty() || running_.contains(numbered->number)))
    return read_output(running(numbered->number), without_indent(numbered->text));
  if (const Mark mark = ctest_mark(line); mark.kind != Mark::Kind::kNone) return follow_ctest(mark, line);
  read_output(unnumbered_, line);
}

void LogReader::follow_ctest(const Mark& mark, std::string_view line) {
  const bool failed = mark.kind != Mark::Kind::kPass;
  const std::string_view name = mark.name.substr(0, kLongestName);
  if (mark.kind == Mark::Kind::kEnd) return close_all();
  if (mark.kind == Mark::Kind::kRecap) {
    auto sighting = sight(line, name);
    if (sighting && !listed_.contains({sighting->test, sighting->cause})) list(std::move(*sighting));
    return;
  }
  if (mark.number == 0) {  // the verdict of an entry in LastTest.log, or else a program's own words
    if (in_entry_) close(unnumbered_, failed);
    in_entry_ = false;
    return;
  }
  close(unnumbered_, true);
  in_entry_ = mark.kind == Mark::Kind::kEntry;
  if (in_entry_ || mark.kind == Mark::Kind::kFail) unnumbered_.test = name;
  if (in_entry_) return;
  Source& source = running(mark.number);
  if (mark.kind == Mark::Kind::kStart) close(source, true);
  source.test = name;
  if (mark.kind == Mark::Kind::kStart) return;
  close(source, failed);
  running_.erase(mark.number);
  if (auto sighting = failed ? sight(line, name) : std::nullopt) list(std::move(*sighting));
}

void LogReader::read_output(Source& source, std::string_view line) {
  Mark mark = case_mark(line);
  if (source.case_ends_unmistakably && !mark.is_unmistakable && mark.name.empty()) mark = {};
  if (mark.kind != Mark::Kind::kNone) close_case(source, mark.kind != Mark::Kind::kPass);
  if (mark.kind == Mark::Kind::kStart) {
    source.open_case = mark.name.substr(0, kLongestName);
    source.case_ends_unmistakably = mark.is_unmistakable;
  }
  if (mark.kind == Mark::Kind::kPasses || mark.kind == Mark::Kind::kEnd)
    source.cases_passed = mark.kind == Mark::Kind::kPasses;
  if (mark.kind == Mark::Kind::kPass || mark.is_unmistakable || source.cases_passed) return;
  auto sighting = sight(line, source.open_case);
  if (!sighting) return;
  if (mark.kind == Mark::Kind::kRecap) sighting->test = as_in_title(mark.name.substr(0, kLongestName));
  hold(source.of_case, std::move(*sighting));
  if (source.open_case.empty()) close_case(source, true);
}

std::optional<Sighting> LogReader::sight(std::string_view line, std::string_view test) {
  const auto found = rules_.match(line);
  if (!found) return std::nullopt;
  return Sighting{.cause = found->cause,
                  .test = std::string(test),
                  .line = line_number_,
                  .text = std::string(found->quote(kLongestText)),
                  .count = 1,
                  .rank = found->rank};
}

LogReader::Source& LogReader::running(int number) {
  if (const auto known = running_.find(number); known != running_.end()) return known->second;
  if (running_.size() >= kMostRunning) {
    close(running_.begin()->second, true);
    running_.erase(running_.begin());
  }
  return running_[number];
}

void LogReader::close_case(Source& source, bool failed) {
  if (!failed) source.of_case.clear();
  const bool awaits_verdict = &source != &unnumbered_ || !source.test.empty();
  for (Sighting& sighting : source.of_case) {
    if (awaits_verdict) {
      hold(source.of_test, std::move(sighting));
    } else {
      list(std::move(sighting));
    }
  }
  source.of_case.clear();
  source.open_case.clear();
  source.case_ends_unmistakably = false;
}

// A test whose verdict never came counts as failed: it is the one that the job died in.
void LogReader::close(Source& source, bool failed) {
  close_case(source, failed);
  if (!failed) source.of_test.clear();
  for (Sighting& sighting : source.of_test) {
    if (!source.test.empty()) sighting.test = source.test;
    list(std::move(sighting));
  }
  source = {};
}

void LogReader::close_all() {
  close(unnumbered_, true);
  for (auto& [number, source] : running_) close(source, true);
  running_.clear();
}

void LogReader::list(Sighting sighting) {
  std::pair key(sighting.test, sighting.cause);
  if (const auto same = listed_.find(key); same != listed_.end()) return merge_into(same->second, std::move(sighting));
  listed_.emplace(std::move(key), std::move(sighting));
  if (listed_.size() < 2 * kMostListed) return;
  for (Sighting& kept : take_likeliest()) listed_.emplace(std::pair(kept.test, kept.cause), std::move(kept));
}

std::vector<Sighting> LogReader::take_likeliest() {
  std::vector<Sighting> all;
  all.reserve(listed_.size());
  for (auto& [key, sighting] : listed_) all.push_back(std::move(sighting));
  listed_.clear();
  std::ranges::sort(all, is_likelier);
  for (; all.size() > kMostListed; all.pop_back()) lines_left_out_ += all.back().count;
  return all;
}

Explanation LogReader::finish() {
  lines_.finish();
  close_all();
  std::vector<Sighting> causes = take_likeliest();
  return {std::move(causes), lines_left_out_};
}

}  // namespace testberth::explain
