// Finds the first failure that a test prints, as its output arrives. A rerun must not wipe that out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/line_buffer.h"
#include "base/units.h"

namespace testberth::judge {

// Offsets count the bytes of the test's whole output.
class PrintedFailures {
 public:
  // A failure's report. The reason may come on any of its lines, so a lack that is named before its end is its cause.
  struct Report {
    std::string line;
    std::optional<size_t> end;  // none while it may still go on
  };

  PrintedFailures() : PrintedFailures(0) {}
  explicit PrintedFailures(size_t first_offset);

  // `age` is the time since the test started.
  void feed(std::string_view piece, Seconds age);
  void finish(Seconds age);
  // For the line that a FAIL_REGULAR_EXPRESSION has matched, which ends at `offset`.
  void note_match(const std::string& line, size_t offset);

  [[nodiscard]] bool has_any() const { return first_.has_value(); }
  // The line of the first failure, if that was printed by the time that the output had reached `offset`.
  [[nodiscard]] std::string before(size_t offset) const;
  [[nodiscard]] const std::optional<Report>& first_report() const { return report_; }

 private:
  struct Sighting {
    std::string line;
    size_t end = 0;
  };

  void read_line(std::string_view line);
  void note_pause(Seconds age);
  void begin_report(std::string_view line, size_t offset, bool is_loose);

  std::optional<Sighting> first_;
  std::optional<Report> report_;
  std::optional<size_t> loose_end_;  // of a report in no framework's form, unless a pause comes first
  LineBuffer lines_;
  Seconds last_arrival_ = 0;
};

}  // namespace testberth::judge
