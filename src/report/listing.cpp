#include "report/listing.h"

#include <set>

#include "report/ctest_words.h"

namespace testberth::report {

std::string listing(const std::vector<Test>& tests, const TestToText& details) {
  std::string text;
  for (const Test& test : tests) {
    if (details) text += details(test);
    text += fmt::format("  {} {}{}\n", numbered(test.number, tests.back().number), harmless(test.name),
                        test.disabled ? " (Disabled)" : "");
  }
  return text + fmt::format("\nTotal Tests: {}\n", tests.size());
}

std::string label_listing(const std::vector<Test>& tests) {
  std::set<std::string> labels;
  for (const Test& test : tests) labels.insert(test.labels.begin(), test.labels.end());
  std::string text = labels.empty() ? "No Labels Exist\n" : "All Labels:\n";
  for (const std::string& label : labels) text += "  " + harmless(label) + "\n";
  return text;
}

}  // namespace testberth::report
