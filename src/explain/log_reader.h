// Finds the causes of failure in a log that arrives in pieces, and the test that each belongs to, in bounded memory.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "explain/cause_rules.h"
#include "explain/line_reader.h"
#include "explain/log_marks.h"
#include "model/explanation.h"

namespace testberth::explain {

class LogReader {
 public:
  explicit LogReader(CauseRules& rules);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  void feed(std::string_view piece) { lines_.feed(piece); }
  Explanation finish();

 private:
  // The output of one of ctest's tests, or what is outside them. What it shows is held until its verdict is known.
  struct Source {
    std::string test;
    std::string open_case;
    bool case_ends_unmistakably = false;
    bool cases_passed = false;
    std::vector<Sighting> of_case;
    std::vector<Sighting> of_test;
  };

  void read(std::string_view line, size_t number);
  void follow_ctest(const Mark& mark, std::string_view line);
  void read_output(Source& source, std::string_view line);
  std::optional<Sighting> sight(std::string_view line, std::string_view test);
  Source& running(int number);
  void close_case(Source& source, bool failed);
  void close(Source& source, bool failed);
  void close_all();
  void list(Sighting sighting);
  std::vector<Sighting> take_likeliest();

  CauseRules& rules_;
  LineReader lines_;
  size_t line_number_ = 0;
  size_t last_with_job_ = 0;       // the last line that had a job and a step in front
  std::map<int, Source> running_;  // by ctest's number
  Source unnumbered_;              // takes the lines that have no such number in front
  bool in_entry_ = false;          // of LastTest.log
  std::map<std::pair<std::string, Cause>, Sighting> listed_;
  size_t lines_left_out_ = 0;
};

}  // namespace testberth::explain
