#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace testberth {

// Cuts text that arrives in pieces into lines, in bounded memory.
class LineBuffer {
 public:
  struct Rules {
    size_t longest = 0;        // of a line's text. A longer one is passed on in parts of this size,
    size_t overlap = 0;        // each of which repeats this much of the one before,
    bool keeps_start = false;  // or else only once, as its first part
    char other_ending = '\n';  // that ends a line as LF does. A CR takes an LF along that follows in the same piece
  };

  struct Line {
    std::string_view bytes;  // with its ending
    size_t ending_size = 0;  // 0 for a part that more follows, and for a last line that has none
    bool follows_part = false;

    [[nodiscard]] std::string_view text() const { return bytes.substr(0, bytes.size() - ending_size); }
  };

  explicit LineBuffer(Rules rules, size_t first_offset = 0)
      : rules_(rules), offset_(first_offset), begin_(first_offset) {}

  // A line is valid only during the call of `consume`, and offset() is then where it ends.
  void feed(std::string_view piece, const auto& consume) {
    // Each ending is searched for again only once it is passed, so that neither search goes over the text twice.
    size_t feed = piece.find('\n');
    size_t other = rules_.other_ending == '\n' ? std::string_view::npos : piece.find(rules_.other_ending);
    size_t start = 0;
    for (size_t end = std::min(feed, other); end != std::string_view::npos; end = std::min(feed, other)) {
      const size_t ending_size = piece[end] == '\r' && feed == end + 1 ? 2 : 1;
      end_line(piece.substr(start, end + ending_size - start), ending_size, consume);
      start = end + ending_size;
      if (feed < start) feed = piece.find('\n', start);
      if (other < start) other = piece.find(rules_.other_ending, start);
    }
    keep(piece.substr(start), consume);
  }

  // Passes on what there is of a last line that has no ending.
  void finish(const auto& consume) {
    if (!unfinished_.empty()) end_line({}, 0, consume);
  }

  // Counts whole lines that need no look. It must follow a line's end.
  void skip(size_t size) { begin_ = offset_ += size; }

  [[nodiscard]] std::string_view unfinished() const { return unfinished_; }

  // These count all the bytes that were fed.
  [[nodiscard]] size_t line_begin() const { return begin_; }
  [[nodiscard]] size_t offset() const { return offset_; }

 private:
  void end_line(std::string_view rest, size_t ending_size, const auto& consume) {
    const size_t length = rest.size() - ending_size;
    if (unfinished_.empty() && length <= rules_.longest) {
      offset_ += rest.size();
      consume(Line{rest, ending_size, follows_part_});
    } else {
      keep(rest.substr(0, length), consume);
      offset_ += ending_size;
      consume(Line{unfinished_ += rest.substr(length), ending_size, follows_part_});
      unfinished_.clear();
    }
    follows_part_ = false;
    begin_ = offset_;
  }

  void keep(std::string_view text, const auto& consume) {
    while (!rules_.keeps_start && unfinished_.size() + text.size() > rules_.longest) {
      const size_t room = rules_.longest - unfinished_.size();
      offset_ += room;
      consume(Line{unfinished_ += text.substr(0, room), 0, follows_part_});
      follows_part_ = true;
      text.remove_prefix(room);
      unfinished_.erase(0, rules_.longest - rules_.overlap);
    }
    offset_ += text.size();
    unfinished_ += text.substr(0, rules_.longest - unfinished_.size());
  }

  Rules rules_;
  std::string unfinished_;
  bool follows_part_ = false;
  size_t offset_;
  size_t begin_;
};

}  // namespace testberth
