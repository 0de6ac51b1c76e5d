#include "judge/validation_messages.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::judge {
namespace {

constexpr size_t kLongestMessage = 4096;
constexpr size_t kLongestQuoted = 240;
constexpr size_t kMostKinds = 3;

}  // namespace

void ValidationReader::feed(std::string_view output) {
  while (!output.empty()) {
    const size_t end = output.find('\n');
    line_ += output.substr(0, std::min(end, kLongestMessage - line_.size()));
    if (end == std::string_view::npos) return;
    read_line();
    line_.clear();
    output.remove_prefix(end + 1);
  }
}

// "Validation Error: [ ID ] Object 0: ... | MessageID = 0x1 | what is wrong".
void ValidationReader::read_line() {
  const size_t begin = std::min(line_.find("Validation Error: ["), line_.find("Validation Warning: ["));
  const size_t end = line_.find(']', begin);
  if (end == std::string::npos) return;
  ++found_.count;
  const size_t open = line_.find('[', begin);
  const std::string kind(trim(std::string_view(line_).substr(open + 1, end - open - 1)));
  if (kinds_.size() == kMostKinds || !kinds_.insert(kind).second) return;
  const size_t text = line_.find('|', line_.find("MessageID", end));
  found_.first.push_back(
      text == std::string::npos ? kind : fmt::format("{}: {}", kind, trim(line_.substr(text + 1, kLongestQuoted))));
}

}  // namespace testberth::judge
