#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/environment.h"
#include "report/console.h"
#include "run/request.h"
#include "suite/selection.h"

namespace testberth::cli {

// ctest's.
constexpr int kExitSuccess = 0;
constexpr int kExitUsage = 1;
constexpr int kExitFailure = 8;

enum class Command { kRun, kReport, kHelp, kVersion };
enum class ConsoleStyle { kByStream, kCtest, kRich };

struct Options {
  Command command = Command::kRun;
  std::string test_dir = ".";
  std::string configuration;
  suite::Filters filters;
  bool list_only = false;
  bool no_tests_is_error = false;
  run::Limits limits;  // 0 jobs: no bound
  report::ConsoleOptions console;
  ConsoleStyle style = ConsoleStyle::kByStream;
  std::string output_json;
  std::string output_journal;
  std::string journal;  // to report
};

// A flag beats its variable. An unknown flag, one that is not supported yet and a stray word are errors.
Result<Options> parse_options(const std::vector<std::string>& arguments, const Environment& environment);

}  // namespace testberth::cli
