// --select: labels with & | ! ( ), name(REGEX), and comparisons such as gpu-memory > 1GiB or time < 5s.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/test.h"

namespace testberth::suite {

// What a test is expected to take. A comparison with a figure that is not known is false.
struct Expectation {
  std::optional<Bytes> gpu;
  std::optional<Bytes> host;
  std::optional<Seconds> seconds;
  bool is_measured = false;  // by earlier runs; otherwise declared
};

using Expect = std::function<Expectation(const Test&)>;

struct Expression {
  std::function<bool(const Test&, const Expect&)> selects;
  std::vector<std::string> labels;  // that it names
  bool compares = false;            // otherwise it never asks what to expect

  // An error reads "column <n>: <what is wrong>".
  static Result<Expression> parse(std::string_view text);
};

}  // namespace testberth::suite
