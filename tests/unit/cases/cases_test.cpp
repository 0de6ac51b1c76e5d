#include <gmock/gmock.h>

#include "cases/gtest_reader.h"

namespace testberth::cases {
namespace {

// Of a batch in which A.a has passed and A.b has failed.
Status status_of_first_case(const std::string& trailer) {
  CaseReader reader;
  reader.feed(
      "[ RUN      ] A.a\n[       OK ] A.a (0 ms)\n[ RUN      ] A.b\nb.cpp:1: Failure\n[  FAILED  ] A.b (0 ms)\n");
  reader.feed("[----------] Global test environment tear-down\n" + trailer);
  const Verdict process{.status = Status::kFailed, .cause = Cause::kTest, .exit_code = 1};
  const auto results = reader.results({{.split_case = {1, "A.a"}}, {.split_case = {2, "A.b"}}}, {0, 1}, {process});
  return results.at(0).verdict.status;
}

TEST(CaseReader, AFailureAtExitIsNotLeftToACaseThatMayBeVoid) {
  EXPECT_EQ(status_of_first_case("[  FAILED  ] A.b\n"), Status::kPassed);
  EXPECT_EQ(status_of_first_case("env.cpp:9: Failure\n"), Status::kFailed);
  EXPECT_EQ(status_of_first_case("==1==ERROR: LeakSanitizer: detected memory leaks\n"), Status::kFailed);
}

}  // namespace
}  // namespace testberth::cases
