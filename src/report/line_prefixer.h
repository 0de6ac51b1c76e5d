#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/event.h"

namespace testberth::report {

// Turns the output of several attempts into whole lines that each say whose they are.
class LinePrefixer {
 public:
  std::string add(AttemptId attempt, std::string_view prefix, std::string_view output) {
    constexpr size_t kLongestLine = 1 << 20;
    std::string& unfinished = unfinished_[attempt];
    std::string lines;
    for (size_t end = 0; (end = output.find('\n')) != std::string_view::npos; output.remove_prefix(end + 1)) {
      unfinished += output.substr(0, end);
      lines += take(unfinished, prefix);
    }
    unfinished += output;
    return unfinished.size() > kLongestLine ? lines + take(unfinished, prefix) : lines;
  }

  // Its last line, if that had no newline.
  std::string finish(AttemptId attempt, std::string_view prefix) {
    auto entry = unfinished_.extract(attempt);
    return entry && !entry.mapped().empty() ? take(entry.mapped(), prefix) : "";
  }

 private:
  static std::string take(std::string& line, std::string_view prefix) {
    if (line.ends_with('\r')) line.pop_back();
    return std::string(prefix) + std::exchange(line, {}) + "\n";
  }

  std::map<AttemptId, std::string> unfinished_;
};

}  // namespace testberth::report
