// The tags with which a test's output speaks to ctest, such as <CTestLabel>fast</CTestLabel>.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace testberth {

inline std::optional<std::string_view> tag_content(std::string_view line, std::string_view name) {
  const size_t begin =
      line.find("<CTest") == std::string_view::npos ? std::string_view::npos : line.find("<" + std::string(name) + ">");
  const size_t end = begin == std::string_view::npos ? begin : line.find("</" + std::string(name) + ">", begin);
  if (end == std::string_view::npos) return std::nullopt;
  return line.substr(begin + name.size() + 2, end - begin - name.size() - 2);
}

// Such a line is no part of the output, for patterns or for reports.
inline bool is_tag_line(std::string_view line) {
  return tag_content(line, "CTestLabel") || tag_content(line, "CTestDetails");
}

}  // namespace testberth
