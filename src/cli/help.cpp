#include "cli/help.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "cli/descriptions.h"

namespace testberth::cli {
namespace {

constexpr std::string_view kIntroduction =
    "testberth runs a CMake build's tests as ctest does, and never more of them at\n"
    "once than fit in GPU and host memory.\n"
    "  testberth -j8                run the tests in this build folder\n";

std::string flag_rows(const std::function<bool(const Flag&)>& is_listed) {
  std::string rows;
  for (const Flag& flag : all_flags()) {
    if (flag.help.empty() || !is_listed(flag)) continue;
    const std::string usage = usage_of(flag);
    rows += fmt::format("  {:<29}{}{}\n", usage, usage.size() < 29 ? "" : "\n" + std::string(31, ' '), flag.help);
  }
  return rows;
}

}  // namespace

std::string usage_of(const Flag& flag) {
  return fmt::format("{}{}{}", join({flag.names.begin(), flag.names.end()}, ", "),
                     flag.value.empty() || flag.value.starts_with("[=") ? "" : " ", flag.value);
}

std::string help_text(const Options& options) {
  const auto command = std::ranges::find(all_subcommands(), options.help_topic, &Subcommand::name);
  if (command != all_subcommands().end()) {
    return fmt::format("testberth {} [FLAGS] {}\n  {}\n\n{}\n{}", command->name, command->operands, command->help,
                       description_of(command->name),
                       flag_rows([&](const Flag& flag) { return command->takes(flag); }));
  }
  std::string text(kIntroduction);
  if (options.help_topic == "all") {
    return text + "\n" + flag_rows([](const Flag& flag) { return flag.scope != Scope::kCommands; }) +
           "\nSizes are like 512M, 6GiB or 25%, times like 1h30m.\n";
  }
  for (const Subcommand& known : all_subcommands())
    text += fmt::format("  {:<29}{}\n", fmt::format("{} {}", known.name, known.operands), known.help);
  static const std::set<std::string_view> kChief{"--parallel", "--gpu-limit", "--host-limit", "--deadline",
                                                 "--output-html"};
  return text + flag_rows([](const Flag& flag) { return kChief.contains(flag.names.back()); }) +
         "ctest's flags work too. See `testberth help all` and `testberth help COMMAND`.\n";
}

}  // namespace testberth::cli
