#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/line_buffer.h"
#include "model/outcome.h"

namespace testberth::judge {

// Picks the validation layer's messages out of a test's output as it arrives.
class ValidationReader {
 public:
  void feed(std::string_view output);
  [[nodiscard]] std::optional<ValidationMessages> validation() const {
    return found_.count > 0 ? std::optional(found_) : std::nullopt;
  }

 private:
  void read_line(std::string_view line);

  LineBuffer lines_{{.longest = 4096, .keeps_start = true}};
  ValidationMessages found_;
  std::set<std::string> kinds_;
};

}  // namespace testberth::judge
