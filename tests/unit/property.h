#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace testberth {

// A case takes ten times as long in a build for debugging, so that checks only some of them.
#ifdef NDEBUG
constexpr int kCasesForOneChecked = 1;
#else
constexpr int kCasesForOneChecked = 25;
#endif

// Checks a RapidCheck property on `cases` inputs, the same ones in every run.
template <class Property>
void check_property(int cases, Property property) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = (cases + kCasesForOneChecked - 1) / kCasesForOneChecked;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

// From `low` to `high`, both included. It shrinks toward `low`.
template <class Integer>
Integer pick(Integer low, Integer high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Integer>(low, high + 1));
}

inline bool one_in(int cases) {
  return pick(1, cases) == cases;
}

}  // namespace testberth
