#include "report/bottleneck_words.h"

#include "base/text.h"

namespace testberth::report {
namespace {

std::string limit_words(const Bottleneck& found) {
  switch (found.limit) {
    case Limit::kGpuMemory:
      return "GPU memory";
    case Limit::kHostMemory:
      return "host memory";
    case Limit::kJobs:
      return "-j";
    case Limit::kCpu:
      return "the CPU";
    case Limit::kOtherJobs:
      return "other jobs on this machine";
    case Limit::kDependencies:
      return "locks, dependencies or tests that ran alone";
    case Limit::kGpuTime:
      return "the GPU's time";
    default:
      return "its longest test, " + printable(join(found.tests, ", "));
  }
}

// Empty for a change that has a line of its own, or that a later release has added.
std::string change_words(WhatIf change, const Bottleneck& found, const RunRecord& run) {
  const std::string more_jobs = run.began.machines > 1 ? "twice the -j" : fmt::format("-j{}", 2L * run.began.jobs);
  const std::string more_memory = "with " + format_size(2 * found.memory);
  switch (change) {
    case WhatIf::kTwiceGpuMemory:
      return found.limit == Limit::kGpuMemory ? more_memory : "with twice the GPU memory";
    case WhatIf::kTwiceHostMemory:
      return found.limit == Limit::kHostMemory ? more_memory : "with twice the host memory";
    case WhatIf::kTwiceJobs:
      return "with " + more_jobs;
    case WhatIf::kTwiceCores:
      return fmt::format("with {} cores and {}", 2L * found.cores, more_jobs);
    case WhatIf::kAnotherGpu:
      return "with another GPU";
    case WhatIf::kNoOtherJobs:
      return "with the machine to itself";
    case WhatIf::kNoDependencies:
      return "with no such ties between tests";
    default:
      return "";
  }
}

}  // namespace

std::vector<std::string> bottleneck_lines(const RunRecord& run) {
  if (!run.bottleneck || run.bottleneck->limit == Limit::kOther || run.bottleneck->seconds < 1) return {};
  const Bottleneck& found = *run.bottleneck;
  std::vector<std::string> parts;
  for (const Prediction& prediction : found.predictions) {
    const std::string change = change_words(prediction.change, found, run);
    if (!prediction.helps || change.empty() || parts.size() == 2) continue;
    parts.push_back(fmt::format("{}: {}{}", change, format_duration(prediction.seconds),
                                parts.empty() ? " instead of " + format_duration(found.seconds) : ""));
  }
  const Prediction* more_jobs = found.prediction_for(WhatIf::kTwiceJobs);
  if (more_jobs != nullptr && !more_jobs->helps && found.limit != Limit::kJobs)
    parts.emplace_back("a higher -j alone would not help");
  const std::string help = join(parts, "; ");
  std::vector lines{fmt::format("Limited by {}.{}", limit_words(found),
                                help.empty() ? "" : " " + to_upper(help.substr(0, 1)) + help.substr(1) + ".")};

  constexpr Seconds kLeastShown = 0.1;
  const Prediction* smaller = found.prediction_for(WhatIf::kSmallerTests);
  if (smaller != nullptr && smaller->helps && found.seconds - smaller->seconds >= kLeastShown) {
    lines.push_back(fmt::format("Halving the {} of {} would save {}.", limit_words(found),
                                printable(some_of(found.tests)), format_duration(found.seconds - smaller->seconds)));
  }
  return lines;
}

}  // namespace testberth::report
