#include "platform/linux/stacks.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "platform/capture.h"
#include "platform/clock.h"
#include "platform/linux/proc.h"

namespace testberth::platform {
namespace {

constexpr size_t kMostFrames = 6;

// With no variables, so that neither tool goes to the network for symbols.
Result<Captured> trace(pid_t pid, Seconds patience) {
  const std::string id = std::to_string(pid);
  const Seconds end = monotonic_now() + patience;
  auto traced = run_and_capture({{"eu-stack", "-p", id}}, patience);
  if (traced || monotonic_now() >= end) return traced;
  traced = run_and_capture(
      {{"gdb", "-nx", "-batch", "-iex", "set auto-load off", "-p", id, "-ex", "thread apply all -ascending bt"}},
      patience);
  return traced || monotonic_now() >= end ? traced : fail("neither eu-stack nor gdb is installed");
}

// Without its return type, its template's arguments and its parameters.
std::string function_in(std::string_view frame) {
  std::string bare;
  int depth = 0;
  for (const char c : frame.substr(frame.find(' '))) {
    if (depth == 0 && (c == '@' || (c == '(' && !bare.ends_with("::")))) break;
    depth += c == '<' || c == '(' ? 1 : 0;
    if (depth == 0) bare += c;
    depth -= depth > 0 && (c == '>' || c == ')') ? 1 : 0;
  }
  const auto words = split(bare, ' ');
  return words.empty() || words.back().starts_with("0x") || words.back() == "??" ? "" : std::string(words.back());
}

// Of the first thread, from "#0  0x7f12 read" or "#1  0x7f12 in read (fd=0) at read.c:26".
std::vector<std::string> frames_in(std::string_view trace) {
  std::vector<std::string> frames;
  for (const std::string_view line : split(trace, '\n')) {
    if (line.starts_with("#0 ") && !frames.empty()) break;
    if (!line.starts_with('#') || frames.size() == kMostFrames) continue;
    if (std::string name = line.find(' ') == std::string_view::npos ? "" : function_in(line); !name.empty())
      frames.push_back(std::move(name));
  }
  return frames;
}

}  // namespace

Stacks stacks_of(const std::vector<pid_t>& processes, Seconds patience) {
  const Seconds end = monotonic_now() + patience;
  Stacks stacks;
  for (const pid_t pid : processes) {
    std::string command = proc_file(pid, "cmdline");
    std::ranges::replace(command, '\0', ' ');
    if (command.empty()) continue;
    stacks.text += fmt::format("Process {}: {}\nIn the kernel: {}\n", pid, trim(command), proc_file(pid, "wchan"));
    const Seconds left = end - monotonic_now();
    const auto traced = left > 0 ? trace(pid, left) : fail("there was no time left");
    const std::string said = traced ? traced->output + traced->errors : traced.error().message;
    stacks.text += said + "\n";
    if (auto frames = frames_in(said); !frames.empty()) stacks.frames = std::move(frames);
    if (stacks.problem.empty())
      stacks.problem = traced ? trim(traced->errors.substr(0, traced->errors.find('\n'))) : said;
  }
  return stacks;
}

}  // namespace testberth::platform
