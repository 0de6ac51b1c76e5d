#pragma once

#include "report/console.h"
#include "report/line_prefixer.h"
#include "report/style.h"

namespace testberth::report {

// For a terminal: a line for each result, with a live frame below them.
class LiveConsole : public Console {
 public:
  // `style` is asked for at each frame, since the window may be resized. With no columns, no frame is drawn.
  LiveConsole(Streams streams, ConsoleOptions options, std::function<Style()> style)
      : streams_(std::move(streams)),
        options_(std::move(options)),
        current_style_(std::move(style)),
        style_(current_style_()) {}

  void show(const RunRecord& run, const Event& event) override;
  void show_output(const RunRecord& run, AttemptId attempt, std::string_view output) override;
  void warn(const std::string& message) override;
  void summarize(const RunRecord& run, const std::vector<Finding>& findings) override;

 private:
  void show_result(const RunRecord& run, const TestRecord& test, const Outcome& outcome, Fate fate);
  [[nodiscard]] std::string result_line(const RunRecord& run, const TestRecord& test, const Outcome& outcome,
                                        Fate fate) const;
  void draw(const RunRecord& run);
  void print_pending(std::string_view frame = "");

  Streams streams_;
  ConsoleOptions options_;
  std::function<Style()> current_style_;
  Style style_;
  LinePrefixer lines_;
  std::string pending_;  // printed with the next frame, so that a burst of results costs one redraw
  size_t name_width_ = 0;
  size_t failures_ = 0;
  Seconds next_frame_ = 0;
  bool frame_is_shown_ = false;
};

}  // namespace testberth::report
