#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/line_buffer.h"
#include "model/outcome.h"

namespace testberth::judge {

// Decides what of a test's output goes into its log, and notes when it came. Past the first 64 KiB, runs of progress
// lines are folded. Past the limit, only the end is kept. Its memory is bounded.
class LogKeeper {
 public:
  LogKeeper(Bytes limit, bool folds)
      : tail_size_(static_cast<size_t>(std::min(limit / 2, kMiB))),
        head_size_(static_cast<size_t>(limit) - tail_size_),
        folds_(folds) {}

  // Both return what to append to the log. `age` is the time since the test started.
  std::string take(std::string_view piece, Seconds age);
  std::string flush();

  // After flush(). `offset` counts what was kept or capped, which is the output itself if nothing was folded.
  [[nodiscard]] size_t place_in_log(size_t offset) const;
  [[nodiscard]] OutputFacts facts(Seconds seconds) const;
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  void note_arrival(size_t size, Seconds age);
  void take_line(std::string_view line);
  void end_fold();
  void keep(std::string_view text);

  size_t tail_size_;
  size_t head_size_;
  bool folds_;
  Bytes bytes_ = 0;
  size_t offset_ = 0;
  std::string ready_;
  std::string tail_;
  size_t capped_ = 0;  // bytes, since the last flush
  size_t tail_began_ = 0;
  size_t tail_in_log_ = 0;

  LineBuffer lines_{{.longest = 1 << 14, .other_ending = '\r'}};
  std::string last_line_;
  size_t run_length_ = 0;  // of lines like the last that are not kept yet
  Bytes run_bytes_ = 0;

  OutputFacts facts_;
  Seconds resolution_ = 0.01;
  Seconds last_arrival_ = 0;
  size_t whole_buffers_ = 0;
  size_t pieces_ = 0;
};

}  // namespace testberth::judge
