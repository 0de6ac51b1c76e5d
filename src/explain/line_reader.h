// Turns bytes that arrive in pieces into lines of UTF-8 without colour codes, in bounded memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/line_buffer.h"

namespace testberth::explain {

class LineReader {
 public:
  // Lines are numbered as grep does. So the texts between lone CRs share a number, unless no LF has come yet, and so
  // do the overlapping parts in which a very long line is passed on. Empty lines are left out.
  using Consume = std::function<void(std::string_view line, size_t number)>;

  explicit LineReader(Consume consume) : consume_(std::move(consume)) {}

  void feed(std::string_view piece);
  void finish();

  static void read_all(std::string_view text, Consume consume);

 private:
  enum class Encoding { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  void detect_encoding();
  void decode(std::string_view piece);
  std::string_view from_utf16(std::string_view piece);
  void split_lines(std::string_view text);
  void pass_on(std::string_view line);

  Consume consume_;
  Encoding encoding_ = Encoding::kUnknown;
  std::string undecoded_;
  std::string decoded_;
  // The overlap is longer than any message, so that one of the parts has all of it.
  LineBuffer lines_{{.longest = 8192, .overlap = 512, .other_ending = '\r'}};
  std::string plain_;
  bool may_have_escapes_ = false;  // in the lines of this piece
  size_t line_feeds_ = 0;
  size_t returns_ = 0;
};

}  // namespace testberth::explain
