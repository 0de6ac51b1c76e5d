#include "judge/evidence.h"

#include <gmock/gmock.h>

#include "judge/fallbacks.h"
#include "property.h"

namespace testberth::judge {
namespace {

const std::string kLack = "CUDA error: out of memory\n";

// Each piece comes a second after the last.
Evidence evidence_in(const std::vector<std::string>& pieces, Signs signs = {}) {
  static explain::CauseRules rules;
  std::string output;
  Seconds age = 0;
  for (const std::string& piece : pieces) {
    output += piece;
    signs.failures.feed(piece, ++age);
  }
  signs.failures.finish(age);
  signs.output = output;
  return evidence_of({Status::kFailed, Cause::kTest}, signs, rules);
}

TEST(EarlierFailure, IsAReportThatEndedBeforeTheLack) {
  for (const std::string report :
       {"a.cpp:3: Failure\n", "a.cpp:3: FAILED:\n", "a.cpp:3: ERROR: CHECK( x ) is NOT correct!\n",
        "a.cpp(3): error: in \"s/t\": check failed\n", "____ test_a ____\n", "---- a stdout ----\n",
        "FAIL: test_a (m.C)\n", "not ok 1 a\n", "FAILED: a\n"}) {
    EXPECT_EQ(evidence_in({report + kLack}).earlier_failure, "") << report;
    EXPECT_EQ(evidence_in({fmt::format("{0}{1}{0}", report, kLack)}).earlier_failure, "") << report;
    EXPECT_EQ(evidence_in({fmt::format("{0}wrong\n{0}{1}", report, kLack)}).earlier_failure + "\n", report);
  }
  EXPECT_EQ(evidence_in({"[  FAILED  ] A.b (1 ms)\n" + kLack}).earlier_failure, "[  FAILED  ] A.b (1 ms)");
  EXPECT_EQ(evidence_in({"FAIL: wrong\n", kLack}).earlier_failure, "FAIL: wrong");
  EXPECT_EQ(evidence_in({"t.py::test_a FAILED\n", "____ test_a ____\n", kLack}).earlier_failure, "");
  EXPECT_EQ(evidence_in({"FAILED: 0\nnot ok 1 # TODO\n", kLack}).earlier_failure, "");
}

TEST(EarlierFailure, IsAnyThatWasPrintedBeforeARefusal) {
  const std::string verdict = "t.py::test_a FAILED\n";
  const Evidence refusal{.cause = Cause::kDeviceOom, .is_observed = true};
  EXPECT_NE(evidence_in({verdict}, {.refusal = refusal, .refused_at = verdict.size()}).earlier_failure, "");
  EXPECT_EQ(evidence_in({verdict}, {.refusal = refusal, .refused_at = 0}).earlier_failure, "");
}

TEST(PrintedFailures, AreKnownInEachFrameworksForm) {
  const auto is_failure = [](std::string_view output) {
    PrintedFailures failures;
    failures.feed(output, 0);
    return failures.has_any();
  };
  for (const char* output :
       {"test_a.py .F", "F", "..F.   [100%]\n", "t.c:12:adds:FAIL: Expected 1\n", "FAIL!  : T::a()\n",
        "t: t.c:3: main: Assertion `x' failed.\n", "--- FAIL: TestA\n", "test a ... FAILED\n"})
    EXPECT_TRUE(is_failure(output)) << output;
  for (const char* output : {"test_a.py ..s", "FFFF\n", "Fetching", "[ 50%] Building F\n", "0 tests FAILED\n"})
    EXPECT_FALSE(is_failure(output)) << output;
}

TEST(PrintedFailures, AreFoundWhereverTheOutputIsCut) {
  const std::string output = "one\ntwo\na.cpp:3: Failure\nwhy\n[  FAILED  ] A.b\nmore\n";
  check_property(500, [&] {
    PrintedFailures failures;
    for (std::string_view rest = output; !rest.empty();) {
      const auto length = pick<size_t>(1, rest.size());
      failures.feed(rest.substr(0, length), 0);
      rest.remove_prefix(length);
    }
    RC_ASSERT(failures.before(output.find("why")) == "a.cpp:3: Failure");
    RC_ASSERT(failures.before(output.find("why") - 1).empty());
    RC_ASSERT(failures.first_report().value().end == output.find('['));
  });
}

TEST(OwnLimit, IsKnownByItsExitOrItsLastWords) {
  EXPECT_TRUE(evidence_in({}, {.exit = {.code = 124}}).expiry);
  EXPECT_TRUE(evidence_in({}, {.exit = {.signal = 14}}).expiry);
  EXPECT_TRUE(evidence_in({"vkWaitForFences: VK_TIMEOUT\n"}).expiry);
  EXPECT_FALSE(evidence_in({"timeout = 30\nwrong answer\n"}, {.exit = {.code = 1}}).expiry);
  EXPECT_FALSE(evidence_in({"operation timed out\n", std::string(3000, '\n')}).expiry);
}

TEST(LackBehindPass, IsGivenUpForOnlyWithWordsOfThatCloseBy) {
  explain::CauseRules rules;
  const auto found = [&](const std::string& output) {
    const Evidence evidence = lack_behind_pass(output, rules);
    return std::string(name_of(evidence.cause)) + (evidence.gave_up ? " gave up" : "");
  };
  EXPECT_EQ(found(kLack), "device-oom");
  EXPECT_EQ(found(kLack + "[  SKIPPED ] A.b\n"), "device-oom gave up");
  EXPECT_EQ(found("CUDA out of memory, falling back to the CPU\n"), "device-oom gave up");
  EXPECT_EQ(found("a.cpp:3: Skipped\nnot enough GPU memory\n"), "device-oom gave up");
  EXPECT_EQ(found("[ RUN      ] A.b\n" + kLack + "Falling back\n[       OK ] A.b\n"), "device-oom gave up");
  EXPECT_EQ(found("[ RUN      ] A.Fallback\n" + kLack + "[       OK ] A.Fallback\n"), "none");
  EXPECT_EQ(found(kLack + "3 passed, 0 skipped\n"), "device-oom");
  EXPECT_EQ(found("skipping the slow part\n"), "none");
}

}  // namespace
}  // namespace testberth::judge
