#include "report/listing.h"

#include "core/text.h"
#include "report/ctest_words.h"

namespace testberth::report {

std::string listing(const std::string& directory, const std::vector<Test>& tests,
                    const std::function<std::string(const Test&)>& executable_of) {
  std::string text = fmt::format("Test project {}\n", directory);
  for (const Test& test : tests) {
    if (executable_of) text += command_lines(test, executable_of(test));
    if (executable_of && !test.labels.empty()) text += "Labels: " + join(test.labels, " ") + "\n";
    text += fmt::format("  {} {}{}\n", numbered(test.number, tests.back().number), test.name,
                        test.disabled ? " (Disabled)" : "");
  }
  return text + fmt::format("\nTotal Tests: {}\n", tests.size());
}

}  // namespace testberth::report
