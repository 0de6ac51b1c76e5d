#include "base/regex_captures.h"

namespace testberth {
namespace {

struct Thread {
  int node;
  size_t position;
  std::vector<size_t> marks;  // where each group begins and ends
};

bool passes(const Regex::Node& node, std::string_view text, size_t position) {
  if (node.op == Regex::Op::kTextStart) return position == 0;
  if (node.op == Regex::Op::kTextEnd) return position == text.size();
  return node.op != Regex::Op::kByte ||
         (position < text.size() && node.bytes[static_cast<unsigned char>(text[position])]);
}

}  // namespace

// Backtracking in CMake's order of preference, which never tries a node twice at one position.
std::optional<std::vector<std::string_view>> find_captures(const Regex& regex, std::string_view text) {
  std::vector<bool> tried(regex.nodes.size() * (text.size() + 1));
  for (size_t begin = 0; begin <= text.size(); ++begin) {
    std::vector<Thread> threads{{regex.start, begin, std::vector<size_t>(2 * static_cast<size_t>(regex.groups))}};
    while (!threads.empty()) {
      Thread thread = std::move(threads.back());
      threads.pop_back();
      const auto index = static_cast<size_t>(thread.node);
      const Regex::Node& node = regex.nodes[index];
      auto was_tried = tried[index * (text.size() + 1) + thread.position];
      if (was_tried || !passes(node, text, thread.position)) continue;
      was_tried = true;
      if (node.op == Regex::Op::kMatch) {
        std::vector<std::string_view> groups{text.substr(begin, thread.position - begin)};
        for (size_t i = 0; i < thread.marks.size(); i += 2) {
          groups.push_back(text.substr(thread.marks[i], thread.marks[i + 1] - thread.marks[i]));
        }
        return groups;
      }
      if (node.mark >= 0) thread.marks[static_cast<size_t>(node.mark)] = thread.position;
      threads.push_back({node.next, thread.position + (node.op == Regex::Op::kByte ? 1 : 0), thread.marks});
      if (node.other >= 0) threads.push_back({node.other, thread.position, thread.marks});
    }
  }
  return std::nullopt;
}

}  // namespace testberth
