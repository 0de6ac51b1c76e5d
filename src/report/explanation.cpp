#include "report/explanation.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace testberth::report {
namespace {

std::string_view advice_for(Cause cause) {
  switch (cause) {
    case Cause::kDeviceOom:
      return "The GPU ran out of memory. Run the tests with testberth, which starts only what fits, or allocate less.";
    case Cause::kHostOom:
      return "The host ran out of memory. Run fewer jobs at once, or let testberth start only what fits.";
    case Cause::kDeviceLost:
      return "The GPU hung or was reset. Run the test alone, and look in the system log for the driver's reason.";
    case Cause::kDeviceBusy:
      return "Another process had the GPU to itself. Use --per-gpu 1, or take the GPU out of exclusive mode.";
    case Cause::kDeviceFault:
      return "Code on the GPU did something illegal. Run it under compute-sanitizer or the validation layers.";
    case Cause::kNoDevice:
      return "A GPU or its driver is missing. Check what this job can see with `testberth devices`.";
    case Cause::kUnsupported:
      return "This GPU or driver lacks something that the program needs. Build for it, or skip the test on it.";
    case Cause::kPortBusy:
      return "Another process had the port. Let the system choose one, or give the tests that use it one "
             "RESOURCE_LOCK.";
    case Cause::kNoSpace:
      return "A disk or /dev/shm was full. In Docker, /dev/shm has 64 MiB unless --shm-size gives it more.";
    case Cause::kSanitizer:
      return "A sanitizer found a defect. Its report goes on from this line, with the stack.";
    case Cause::kTimeout:
      return "A time limit ran out. Run it alone to tell a hang from a busy machine.";
    default:
      return "The program crashed. Run it alone, under a debugger or a sanitizer.";
  }
}

}  // namespace

std::string explanation_text(const Explanation& explanation) {
  if (explanation.causes.empty()) return "No line of this log shows a known cause of failure.\n";
  std::vector<std::string> blocks;
  blocks.reserve(explanation.causes.size() + 1);
  for (const Sighting& sighting : explanation.causes) {
    blocks.push_back(fmt::format("{}{}{}\n  line {}: {}\n  {}\n", name_of(sighting.cause),
                                 sighting.test.empty() ? "" : " in " + printable(sighting.test),
                                 sighting.count > 1 ? fmt::format(" ({} lines)", sighting.count) : "", sighting.line,
                                 printable(sighting.text), advice_for(sighting.cause)));
  }
  if (explanation.lines_left_out > 0)
    blocks.push_back(fmt::format("Not listed: {} with a cause.\n", count_of(explanation.lines_left_out, "more line")));
  return join(blocks, "\n");
}

std::string explanation_json(const Explanation& explanation) {
  using Object = nlohmann::ordered_json;
  Object all{{"format", 1}, {"causes", Object::array()}, {"lines_left_out", explanation.lines_left_out}};
  for (const Sighting& sighting : explanation.causes) {
    all["causes"].push_back({{"cause", name_of(sighting.cause)},
                             {"line", sighting.line},
                             {"text", sighting.text},
                             {"test", sighting.test.empty() ? Object() : Object(sighting.test)},
                             {"count", sighting.count}});
  }
  return all.dump(1, ' ', false, Object::error_handler_t::replace) + "\n";
}

}  // namespace testberth::report
