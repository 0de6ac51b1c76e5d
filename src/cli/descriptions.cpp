#include "cli/descriptions.h"

#include <map>

namespace testberth::cli {

std::string_view description_of(std::string_view command) {
  static const std::map<std::string_view, std::string_view> kDescriptions{
      {"pytest", R"(
Lists the suite once, and runs its tests in pytest processes that stay warm. A
test's name is its node id. pytest's own arguments go after --.

  testberth pytest -j8 -- tests/gpu -k 'not slow'
)"},
      {"meson", R"(
Builds the tests of a meson build folder, and runs them by meson's rules.

  testberth meson --test-dir build
)"},
      {"commands", R"(
Each line of FILE is a test, and its name. Empty lines and those that begin
with # are skipped. With - for FILE, the lines come from the standard input.

  ls tests/*.sh | testberth commands -j8 -
)"},
      {"exec", R"(
The command waits until its memory fits beside the other jobs on this machine,
and is measured for the next time. It keeps its streams and its exit code, and
is never started twice. What it leaves running is ended.

  testberth exec --name train -- python train.py
)"},
      {"launch", R"(
Put it in front of the compiler, and give the build a large -j. Each file's peak
is learned, and as many compile at once as fit. A compiler that runs out of
memory beside others runs again alone.

  cmake -B build '-DCMAKE_CXX_COMPILER_LAUNCHER=testberth;launch'
  TESTBERTH_HOST_LIMIT=24GiB cmake --build build -j32
  testberth report --test-dir build
)"},
      {"step", R"(
Runs the command at once, and notes its time and memory. A run of tests later in
the same CI job can then count --deadline from the first step, and say which
step took the time.

  testberth step build -- cmake --build build
)"},
      {"report", R"(
With no journal, it shows this folder's last run, even one that was killed.
Several journals are taken for the shards of one run.

  testberth report --output-html report.html
  testberth report shard-*.jsonl --output-junit all.xml
)"},
      {"why", R"(
Runs each test that failed in the last run again: alone, beside its neighbours,
and after the tests before it. It then names the test that is to blame, if one
is, and prints the lines that keep the two apart.

  testberth why
)"},
      {"compare", R"(
Lists the tests whose verdict, time or memory has clearly changed. OLD and NEW
come from --output-journal or --output-json.

  testberth compare main.json branch.json --markdown
)"},
      {"explain", R"(
Looks for the lines that tell of a lack of memory, a lost GPU, a busy port and
the like. With no LOG it reads the standard input.

  testberth explain ci-job.log
)"},
      {"history", R"(
The history is what testberth has learned of each test. The actions are:

  show [NAME...]       the largest and slowest tests, or one test's runs
  export [FILE]        add this build's figures to a file, or print them
  import FILE...       read such files
  forget NAME...       drop the figures of these tests; . matches all
  prune                forget tests that a CMake or meson build has dropped
  resources [FOLDER]   write RESOURCE_GROUPS for plain ctest
)"},
      {"budget", R"(
A budget is a limit on memory, time or size in testberth.toml. With no action,
those of files, compiles and steps are checked.

  accept [NAME...]     measure growth from the latest figures from now on
  propose              print budgets that the history keeps with room to spare
)"},
      {"devices", R"(
Run it first on a new machine or in a container. It says which GPUs tests will
get, and whether their memory can be held or only watched.
)"},
      {"status", R"(
Lists the tests, commands and compiles of every job on this machine, with the
memory that each holds or waits for.
)"},
      {"layer", R"(
Windows' Vulkan loader takes layers from the registry alone when a process runs
as administrator. `register` adds testberth's there, and `unregister` takes it
out. It enters only the programs that testberth starts.
)"},
  };
  return kDescriptions.at(command).substr(1);
}

}  // namespace testberth::cli
