#include "findings/interference.h"

#include "base/text.h"
#include "findings/remedies.h"
#include "model/rivalry.h"

namespace testberth::findings {
namespace {

using Members = std::map<std::string, std::set<TestId>>;  // by lock

Members remembered_members(const RunRecord& run) {
  Members members;
  for (TestId id = 0; id < run.tests.size(); ++id) {
    for (const std::string& lock : run.tests[id].listed.remembered_locks) members[lock].insert(id);
  }
  return members;
}

// All that are known to need a lock, so that one line mends them together.
Members members_of(const RunRecord& run, const std::vector<Clash>& clashes) {
  Members members = remembered_members(run);
  for (const Clash& clash : clashes) {
    members[clash.lock].insert(clash.test);
    members[clash.lock].insert(clash.others.begin(), clash.others.end());
  }
  return members;
}

std::string names_of_tests(const RunRecord& run, const std::vector<TestId>& tests) {
  std::vector<std::string> names;
  names.reserve(tests.size());
  for (const TestId test : tests) names.push_back(run.tests[test].listed.name);
  return some_of(names);
}

bool are_of_one_program(const RunRecord& run, TestId one, const std::vector<TestId>& others) {
  const ListedTest& test = run.tests[one].listed;
  return test.case_number > 0 &&
         std::ranges::all_of(others, [&](TestId other) { return run.tests[other].listed.number == test.number; });
}

Finding clash_finding(const RunRecord& run, const Clash& clash, const Members& members, std::string what) {
  const std::set<TestId>& all = members.at(clash.lock);
  const char* hint =
      are_of_one_program(run, clash.test, clash.others)
          ? " If its cases write to their working folder or to TEST_TMPDIR, --split=scratch mends it too."
          : "";
  return {FindingKind::kClash,
          run.tests[clash.test].listed.name,
          std::move(what),
          fmt::format("From now on they are kept apart.{} To make that last, add these lines.", hint),
          false,
          lines_to_keep_apart(run, {all.begin(), all.end()}, clash.lock)};
}

std::string counts_of(const Inquiry& inquiry, std::string_view where) {
  return fmt::format("It failed {} of {} times {}, and {} of {} times alone.", inquiry.with_others.failures,
                     inquiry.with_others.runs, where, inquiry.alone.failures, inquiry.alone.runs);
}

Finding order_finding(const RunRecord& run, const Inquiry& inquiry) {
  const bool needs = inquiry.answer == Answer::kNeeds;
  const std::string others = names_of_tests(run, inquiry.others);
  Finding finding{FindingKind::kOrder, run.tests[inquiry.test].listed.name,
                  fmt::format("It {} {}{}. {}", needs ? "needs" : "is spoiled by", others,
                              inquiry.resource.empty() ? "" : ", through " + inquiry.resource,
                              counts_of(inquiry, inquiry.others.size() > 1 ? "after those" : "after that"))};
  const bool is_in_program = are_of_one_program(run, inquiry.test, inquiry.others);
  const bool comes_first = inquiry.others.back() < inquiry.test;
  if (is_in_program && needs == comes_first) {
    finding.advice = "The program's own order suits it. Until the cases are mended, add these lines.";
    finding.lines_to_add = lines_to_keep_whole(run, inquiry.test);
  } else if (needs && (is_in_program || (inquiry.is_in_one_process && inquiry.resource.empty()))) {
    finding.advice = "They ran in one process, which no setting can ensure. Move what it needs into a fixture.";
  } else if (needs) {
    finding.advice = "Have it wait, with these lines.";
    finding.lines_to_add = lines_to_order(run, inquiry.others, {inquiry.test});
  } else {
    finding.advice = fmt::format("Have {} undo what it changes.", others);
    if (is_in_program) return finding;
    finding.advice += inquiry.resource.empty()
                          ? " Until then, these lines put it last."
                          : " These lines put it last, which helps only where each run starts clean.";
    finding.lines_to_add = lines_to_order(run, {inquiry.test}, inquiry.others);
  }
  return finding;
}

Finding chance_finding(const RunRecord& run, const Inquiry& inquiry) {
  const FailureRate& alone = inquiry.alone;
  return {FindingKind::kFlaky, run.tests[inquiry.test].listed.name,
          fmt::format("It fails at random, with no other test beside it: {} of {} times ({}%).", alone.failures,
                      alone.runs, 100 * alone.failures / std::max(alone.runs, 1)),
          "Look for a race, a clock or a random seed in it. " +
              (has_output(inquiry.log) ? "One failure's output is in " + inquiry.log : "It fails without a word.")};
}

}  // namespace

void examine_inquiries(const RunRecord& run, std::vector<Finding>& findings) {
  if (run.inquiries.empty()) return;
  const std::vector<Clash> clashes = clashes_in(run);
  const Members members = members_of(run, clashes);
  for (const auto& [test, inquiry] : run.inquiries) {
    if (inquiry.answer == Answer::kFailsAtRandom) findings.push_back(chance_finding(run, inquiry));
    if (inquiry.others.empty()) continue;
    if (inquiry.answer == Answer::kNeeds || inquiry.answer == Answer::kIsSpoiled)
      findings.push_back(order_finding(run, inquiry));
    if (inquiry.answer != Answer::kClashes) continue;
    findings.push_back(
        clash_finding(run, *std::ranges::find(clashes, test, &Clash::test), members,
                      fmt::format("It clashes with {}{}. {}", names_of_tests(run, inquiry.others),
                                  inquiry.resource.empty() ? "" : ", over " + inquiry.resource,
                                  counts_of(inquiry, inquiry.others.size() > 1 ? "beside those" : "beside that"))));
  }
}

void examine_clashes(const RunRecord& run, std::vector<Finding>& findings) {
  const std::vector<Clash> clashes = clashes_in(run);
  const Members members = members_of(run, clashes);
  Members reminders = remembered_members(run);
  for (const Clash& clash : clashes) {
    reminders.erase(clash.lock);
    if (run.inquiries.contains(clash.test)) continue;
    findings.push_back(clash_finding(run, clash, members,
                                     fmt::format("It found its port taken, while {} had {}. Run alone, it passed.",
                                                 names_of_tests(run, clash.others), clash.lock)));
  }
  for (const auto& [lock, set] : reminders) {
    const std::vector<TestId> tests(set.begin(), set.end());
    findings.push_back({FindingKind::kClash, run.tests[tests.front()].listed.name,
                        fmt::format("{} were kept apart by the lock \"{}\", since they clashed in an earlier run.",
                                    names_of_tests(run, tests), lock),
                        "If that is mended, say `testberth history forget` with their names. If not, add these lines.",
                        false, lines_to_keep_apart(run, tests, lock)});
  }
}

}  // namespace testberth::findings
