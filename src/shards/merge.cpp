#include "shards/merge.h"

#include <algorithm>
#include <filesystem>
#include <queue>
#include <stdexcept>

#include "base/paths.h"
#include "base/text.h"
#include "journal/codec.h"
#include "shards/merger.h"

namespace testberth::shards {
namespace {

namespace fs = std::filesystem;

struct Source {
  std::string path;
  RunBegan began;
  DeviceFound host;
  std::vector<journal::Entry> entries;
  size_t next = 0;
  bool ended = false;
  bool was_cut = false;
  Part part;
};

// A journal that has travelled in its run's folder has its logs beside it, and no longer where it says.
void find_logs_beside(Source& source) {
  std::error_code ignored;
  const fs::path folder = fs::absolute(source.path, ignored).parent_path();
  if (!fs::exists(folder / kSilentLog, ignored)) return;
  const auto find = [&](std::string& file) {
    const fs::path named(file);
    const fs::path deeper = named.lexically_relative(named.parent_path().parent_path().parent_path());
    if (!file.empty())
      file = path_text(fs::exists(folder / deeper, ignored) ? folder / deeper : folder / named.filename());
  };
  for (journal::Entry& entry : source.entries) {
    if (auto* launched = std::get_if<Launched>(&entry.event)) find(launched->log);
    if (auto* ended = std::get_if<Ended>(&entry.event); ended != nullptr && ended->hang) find(ended->hang->stacks);
  }
}

Result<Source> read_source(const std::string& path) {
  Source source{path};
  TRY_LET(run, journal::read_journal(path, [&](const RunRecord& so_far, const Event& event) {
            source.entries.push_back({so_far.seconds, event});
          }));
  const auto* began = std::get_if<RunBegan>(&source.entries.front().event);
  if (began == nullptr) return fail("{}: the journal does not begin with its run", path);
  source.began = *began;
  source.host = {run.devices[kHost].device, run.devices[kHost].limit};
  source.ended = run.ended;
  source.was_cut = !run.ended || run.interrupted;
  const std::optional<Shard>& shard = began->shard;
  if (shard && (shard->index < 1 || shard->index > shard->count))
    return fail("{}: there is no shard {}/{}", path, shard->index, shard->count);
  source.part.machine = shard ? fmt::format("shard {}/{}", shard->index, shard->count) : path;
  find_logs_beside(source);
  return source;
}

Result<> check_agreement(const Source& first, const Shard& one, const Source& second, const Shard& other) {
  const std::string both = fmt::format("the shards in {} and {} disagree", first.path, second.path);
  if (one.count != other.count) return fail("{}: one is of {} and the other of {}", both, one.count, other.count);
  if (one.suite != other.suite)
    return fail("{} about which tests there are; give each the same build and the same selection", both);
  if (one.split != other.split)
    return fail("{} about the split, so tests may have been left out; give each the same --history file", both);
  if (one.index == other.index)
    return fail("{} and {} are both shard {}/{}; name only one of them", first.path, second.path, one.index, one.count);
  return {};
}

// Returns what is missing, if anything is.
Result<std::optional<Error>> check_sources(const std::vector<Source>& sources) {
  std::set<int> present;
  int count = 0;
  for (const Source& source : sources) {
    if (source.began.role != sources.front().began.role) {
      return fail("{} is the journal of a {} and {} that of a {}; report them one by one", sources.front().path,
                  name_of(sources.front().began.role), source.path, name_of(source.began.role));
    }
    if (!source.began.shard) continue;
    for (const Source* earlier = sources.data(); earlier != &source; ++earlier) {
      if (earlier->began.shard) TRY(check_agreement(*earlier, *earlier->began.shard, source, *source.began.shard));
    }
    present.insert(source.began.shard->index);
    count = source.began.shard->count;
  }
  const size_t absent = static_cast<size_t>(count) - present.size();
  if (absent == 0) return std::nullopt;
  std::vector<std::string> named;
  for (int index = 1; named.size() < std::min<size_t>(absent, 8); ++index) {
    if (!present.contains(index)) named.push_back(fmt::format("{}/{}", index, count));
  }
  return Error{fmt::format("{} {}{} {} missing, so this report does not have every test",
                           absent == 1 ? "shard" : "shards", join(named, ", "),
                           absent > named.size() ? " and more" : "", absent == 1 ? "is" : "are")};
}

// Shards number their tests alike. Of any other runs, a test whose number is taken gets a new one.
void renumber_tests(std::vector<Source>& sources) {
  std::set<int> taken{0};
  int highest = 0;
  for (const Source& source : sources) {
    for (const ListedTest& test : source.began.tests) {
      highest = std::max(highest, test.number);
      if (source.began.shard) taken.insert(test.number);
    }
  }
  for (Source& source : sources) {
    if (source.began.shard) continue;
    std::map<int, int> numbers;
    for (ListedTest& test : source.began.tests) {
      const auto [number, is_new] = numbers.try_emplace(test.number, test.number);
      if (is_new && !taken.insert(test.number).second) number->second = ++highest;
      test.number = number->second;
    }
  }
}

// Also tells each part what its tests are in it.
RunBegan joint_beginning(std::vector<Source>& sources) {
  renumber_tests(sources);
  RunBegan joint = sources.front().began;

  // One timeline is shown, and that of a part which ran out of time says most.
  if (const auto cut = std::ranges::find_if(sources, &Source::was_cut); cut != sources.end()) {
    joint.job = cut->began.job;
    joint.steps = cut->began.steps;
    joint.deadline = cut->began.deadline;
  }
  joint.shard.reset();
  joint.tests.clear();
  std::map<std::pair<int, int>, std::pair<const ListedTest*, TestId>> tests;
  for (const Source& source : sources) {
    for (const ListedTest& test : source.began.tests) tests.try_emplace({test.number, test.case_number}, &test, 0);
    if (&source == &sources.front()) continue;
    joint.jobs = static_cast<int>(std::min(std::int64_t{joint.jobs} + source.began.jobs, kMostJobs));
    joint.machines += source.began.machines;
    joint.unix_time = std::min(joint.unix_time, source.began.unix_time);
  }
  for (auto& [key, test] : tests) {
    test.second = joint.tests.size();
    joint.tests.push_back(*test.first);
  }
  for (Source& source : sources) {
    for (const ListedTest& test : source.began.tests)
      source.part.tests.push_back(tests.at({test.number, test.case_number}).second);
  }
  return joint;
}

// By time, but each journal in its own order.
Result<> interleave(std::vector<Source>& sources, Merger& merger) {
  using Turn = std::pair<Seconds, size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (size_t place = 0; place < sources.size(); ++place) turns.emplace(0, place);
  while (!turns.empty()) {
    const size_t place = turns.top().second;
    turns.pop();
    Source& source = sources[place];
    auto& [time, event] = source.entries[source.next++];
    try {
      if (std::holds_alternative<Interrupted>(event)) merger.note(time, event);
      merger.add(source.part, time, std::move(event));
    } catch (const std::out_of_range&) {
      return fail("{}: an event does not follow from the lines before it", source.path);
    }
    if (source.next < source.entries.size()) {
      turns.emplace(source.entries[source.next].time, place);
    } else if (!source.ended) {
      merger.abandon(source.part, time);
    }
  }
  return {};
}

}  // namespace

Result<Merged> merge_journals(const std::vector<std::string>& paths, const journal::EventHandler& on_event) {
  std::vector<Source> sources;
  for (const std::string& path : paths) {
    TRY_LET(source, read_source(path));
    sources.push_back(std::move(source));
  }
  TRY_LET(gap, check_sources(sources));
  Merger merger(on_event);
  if (sources.size() == 1 && !gap) {
    for (const auto& [time, event] : sources.front().entries) merger.note(time, event);
    return Merged{std::move(merger).finish()};
  }
  merger.note(0, joint_beginning(sources));
  // The roomiest, so that no test is called too big for a machine that it did not run on.
  merger.note(0, std::ranges::max_element(sources, {}, [](const Source& one) { return one.host.limit; })->host);
  TRY(interleave(sources, merger));
  Seconds last = 0;
  for (const Source& source : sources) last = std::max(last, source.entries.back().time);
  merger.note(last, !gap && std::ranges::all_of(sources, &Source::ended) ? Event(RunEnded{}) : Event(Tick{}));
  return Merged{std::move(merger).finish(), gap};
}

}  // namespace testberth::shards
