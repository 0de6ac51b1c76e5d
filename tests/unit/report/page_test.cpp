#include "report/page.h"

#include <gmock/gmock.h>

#include "events.h"
#include "folder.h"
#include "report/github.h"
#include "report/log_excerpt.h"
#include "report/summary.h"

namespace testberth::report {
namespace {

using testing::HasSubstr;

std::string file_in(const Folder& folder, const std::string& name, const std::string& content) {
  folder.write(name, content);
  return folder.text(name);
}

// Its tests ran one after the other, a second each, and all printed into `log`.
RunRecord finished_run(const std::vector<Status>& statuses, const std::string& log = "", int samples = 0) {
  RunRecord run;
  RunBegan began;
  for (int number = 1; number <= static_cast<int>(statuses.size()); ++number)
    began.tests.push_back(
        {.number = number, .name = fmt::format("Operators/ConvolutionTest.MatchesTheCpu/{}", number)});
  run.apply(0, began);
  run.apply(0, DeviceFound{{.name = "host"}});
  run.apply(0, DeviceFound{{.name = "gpu", .bytes = 8 * kGiB}});
  for (size_t id = 0; id < statuses.size(); ++id) {
    const Seconds start = run.seconds;
    run.apply(start, Start{id, {id}});
    run.apply(start, Launched{.attempt = id, .log = log});
    for (int i = 0; i < samples; ++i) run.apply(start + 0.0123 * i, Sampled{id, {kGiB + i * kMiB, 2 * kGiB}});
    run.apply(start + 1,
              end_of(id, id, statuses[id],
                     {.measurement = {.seconds = 1, .host = kGiB, .devices = {{1, 2 * kGiB}}}, .has_output = true}));
    run.apply(start + 1, settling(id, id));
  }
  run.apply(run.seconds, RunEnded{});
  return run;
}

TEST(Summary, IsGoodOnlyIfSomethingPassedAndNothingIsWrong) {
  RunRecord run = finished_run({Status::kPassed, Status::kSkipped});
  EXPECT_EQ(summary_of(run, {}).headline, "1 test passed");
  EXPECT_EQ(summary_of(run, {{.kind = FindingKind::kGrew}}).tone, Tone::kGood);
  EXPECT_EQ(summary_of(run, {{.kind = FindingKind::kOverBudget, .fails_the_run = true}}).tone, Tone::kBad);
  run.ended = false;
  EXPECT_EQ(summary_of(run, {}).tone, Tone::kBad);
  EXPECT_EQ(summary_of(finished_run({Status::kPassed, Status::kNotRun}), {}).headline, "1 of 2 tests did not run");
  EXPECT_EQ(summary_of(finished_run({Status::kSkipped}), {}).tone, Tone::kNeutral);
}

TEST(Summary, TakesAdviceOnlyFromAFindingThatExplainsTheFailure) {
  RunRecord run = finished_run({Status::kFailed, Status::kFailed});
  const std::string name = run.tests[0].listed.name;
  const std::vector<Finding> findings{{FindingKind::kGrew, name, "It grew.", "Look."},
                                      {FindingKind::kTooBig, name, "It is too big.", "Shrink it."}};
  const std::vector<Problem> problems = summary_of(run, findings).problems;
  ASSERT_EQ(problems.size(), 3);
  EXPECT_EQ(problems[0].advice, "Shrink it.");
  EXPECT_EQ(problems[2].kind, "grew");

  run.tests[1].listed.name = name;  // now nothing says which of the two is meant
  EXPECT_EQ(summary_of(run, findings).problems.size(), 4);
}

TEST(Summary, PutsTheCulpritBeforeItsVictims) {
  RunRecord run = finished_run({Status::kFailed});
  run.interrupted = true;
  EXPECT_EQ(summary_of(run, {{FindingKind::kCulprit, "build"}}).problems.front().subject, "build");
}

TEST(LogExcerpt, KeepsWholeLinesFromBothEndsAndCountsTheRest) {
  const Folder folder;
  std::string log;
  for (int line = 1000; line < 2000; ++line) log += fmt::format("{}\n", line);
  const auto excerpt = file_excerpt(file_in(folder, "log", log), 48);
  ASSERT_EQ(excerpt.value().size(), 2);
  EXPECT_EQ(excerpt->front().text, "1000\n1001\n");
  EXPECT_EQ(excerpt->back().text, log.substr(log.size() - 35));
  EXPECT_EQ(excerpt->back().left_out, log.size() - 45);
  EXPECT_FALSE(file_excerpt("/dev/zero", 48));
}

TEST(LogExcerpt, OfACaseIsItsPartOfTheBatchsLog) {
  const Folder folder;
  RunRecord run = finished_run({Status::kFailed}, file_in(folder, "log", "other\nmine\nother\n"));
  run.tests[0].outcomes[0].result = {.is_part = true, .log_begin = 6, .log_end = 11};
  EXPECT_THAT(last_lines(run, run.tests[0], 5), testing::ElementsAre("mine"));
}

TEST(Page, OfTenThousandTestsIsUnderFiveMegabytesAndHasTheFailingLog) {
  const Folder folder;
  std::vector<Status> statuses(10'000, Status::kPassed);
  statuses.back() = Status::kFailed;
  RunRecord run = finished_run(statuses, file_in(folder, "passing", std::string(5000, '<')), 12);
  run.attempts.back().log = file_in(folder, "failing", "the last one failed");
  const std::string page = page_report(run, {}, [](const ListedTest& /*test*/) {
    return std::vector<TrendPoint>(20, {12.345, 2 * kGiB, kGiB, true});
  });
  EXPECT_LT(page.size(), 5'000'000);
  EXPECT_THAT(page, HasSubstr("the last one failed"));
  EXPECT_THAT(page, HasSubstr(",1035,2048]"));  // the peak, at the end of each curve
}

TEST(Page, KeepsToItsSizeWithTheAllocationsOfTheLargestTests) {
  RunRecord run = finished_run(std::vector<Status>(10'000, Status::kPassed));
  const auto allocate = [&](AttemptId attempt, Bytes bytes, const std::string& function) {
    const DeviceUse use{.device = 1, .peak = bytes, .largest = {{bytes, "lib.so", function}}};
    run.apply(run.seconds, BackgroundEnded{attempt, {.seconds = 1, .host = kGiB, .devices = {use}}});
  };
  for (AttemptId id = 0; id < run.attempts.size(); ++id) allocate(id, kGiB, std::string(1000, 'f'));
  allocate(run.attempts.back().id, 2 * kGiB, "the_largest");
  const std::string page = page_report(run, {}, nullptr);
  EXPECT_LT(page.size(), 5'000'000);
  EXPECT_THAT(page, HasSubstr("the_largest"));
  EXPECT_THAT(page, HasSubstr(R"("isCut":true)"));
}

TEST(Page, HasLinesToAddWithAndWithoutScripts) {
  const Finding finding{.kind = FindingKind::kClash, .lines_to_add = {"[[test]]", "  name = '<a>'"}};
  const std::string page = page_report(finished_run({}), {finding}, nullptr);
  EXPECT_THAT(page, HasSubstr("<pre>[[test]]&#10;  name = '&lt;a&gt;'</pre>"));
  EXPECT_THAT(page, HasSubstr(R"(["[[test]]","  name = '\u003ca>'"])"));
}

TEST(Page, ListsCompilesAndLeavesWhatWasNotMeasuredNull) {
  RunRecord run = finished_run({});
  run.compiles = {{.product = "a.o", .source = "src/a.cpp", .succeeded = true, .seconds = 2.5, .product_bytes = 7}};
  EXPECT_THAT(page_report(run, {}, nullptr), HasSubstr(R"(["src/a.cpp",true,2.5,0,1,null,7])"));
}

TEST(CommandDefuser, WorksAcrossPiecesAndLeavesOtherTextAlone) {
  CommandDefuser defuser;
  std::string printed;
  for (const char c : std::string_view("a::b #[1] :\n\t::error::x ###[group]")) printed += defuser.defused({&c, 1});
  EXPECT_EQ(printed, "a::b #[1] :\n\t: :error::x ### [group]");
}

}  // namespace
}  // namespace testberth::report
