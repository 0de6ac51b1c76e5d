#include "cli/subcommands.h"

#include <cstdint>

#include "base/text.h"

namespace testberth::cli {

const std::vector<Subcommand>& all_subcommands() {
  const auto flags = [](std::string_view names) { return split(names, ' '); };
  static const std::vector<Subcommand> kSubcommands{
      {"pytest", Command::kRun, "[-- PYTEST_ARGS]", "run a pytest suite, in warm workers", 0, flags("--python"), false,
       SuiteKind::kPytest},
      {"meson", Command::kRun, "", "build and run a meson build's tests", 0, {}, false, SuiteKind::kMeson},
      {"commands", Command::kRun, "FILE", "run one shell command a line", 1, {}, false, SuiteKind::kCommands},
      {"exec", Command::kExec, "-- CMD...", "run any command once its memory fits", 0,
       flags("--name --gpu-memory --host-memory --gpus --exclusive --gpu-limit --enforce-gpu-limit --host-limit "
             "--cuda-probe --per-gpu --hold-limit --timeout --history --rules --output-json --output-junit "
             "--output-journal "
             "--output-html --output-trace"),
       true},
      {"launch", Command::kLaunch, "CMD...", "run a compiler or linker once its memory fits", 0,
       flags("--host-limit --hold-limit --reruns --history --rules"), true},
      {"step", Command::kStep, "NAME -- CMD...", "time one step of a CI job", 1, flags("--deadline"), true},
      {"report", Command::kReport, "[JOURNAL...]", "show the last run or build here, or merge shards", SIZE_MAX,
       flags("--test-dir --build-config --settings --history --log --output-on-failure --style --quiet --output-json "
             "--output-junit --output-html --output-trace")},
      {"why", Command::kWhy, "[TEST...]", "find out by experiment why tests failed", SIZE_MAX,
       flags("--test-dir --build-config --preset --parallel --split --timeout --deadline --history --settings --python "
             "--quiet --output-json --output-html")},
      {"compare", Command::kCompare, "OLD NEW", "what changed between two journals or reports", 2,
       flags("--markdown --json")},
      {"explain", Command::kExplain, "[LOG]", "name the causes of failure in any log", 1, flags("--json --rules")},
      {"history", Command::kHistory, "[ACTION]", "show, export, import, forget, prune, resources", SIZE_MAX,
       flags("--test-dir --build-config --preset --settings --history")},
      {"budget", Command::kBudget, "[accept|propose]", "check the budgets that need no test run", SIZE_MAX,
       flags("--test-dir --build-config --preset --settings --history --output-json --quiet")},
      {"devices", Command::kDevices, "", "the GPUs, and how each is measured", 0, flags("--json --cuda-probe")},
      {"status", Command::kStatus, "", "who has and who awaits memory now", 0, flags("--json")},
      {"layer", Command::kLayer, "register|unregister", "on Windows, let the probe into elevated tests", 1, {}},
  };
  return kSubcommands;
}

}  // namespace testberth::cli
