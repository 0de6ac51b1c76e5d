#include "judge/validation_messages.h"

#include <algorithm>

#include "base/text.h"

namespace testberth::judge {
namespace {

constexpr size_t kLongestQuoted = 240;
constexpr size_t kMostKinds = 3;

}  // namespace

void ValidationReader::feed(std::string_view output) {
  lines_.feed(output, [this](const LineBuffer::Line& line) { read_line(line.text()); });
}

// "Validation Error: [ ID ] Object 0: ... | MessageID = 0x1 | what is wrong".
void ValidationReader::read_line(std::string_view line) {
  const size_t begin = std::min(line.find("Validation Error: ["), line.find("Validation Warning: ["));
  const size_t end = line.find(']', begin);
  if (end == std::string::npos) return;
  ++found_.count;
  const size_t open = line.find('[', begin);
  const std::string kind(trim(line.substr(open + 1, end - open - 1)));
  if (kinds_.size() == kMostKinds || !kinds_.insert(kind).second) return;
  const size_t text = line.find('|', line.find("MessageID", end));
  found_.first.push_back(
      text == std::string::npos ? kind : fmt::format("{}: {}", kind, trim(line.substr(text + 1, kLongestQuoted))));
}

}  // namespace testberth::judge
