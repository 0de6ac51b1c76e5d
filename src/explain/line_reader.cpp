#include "explain/line_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace testberth::explain {
namespace {

constexpr size_t kBytesToDetect = 256;
constexpr size_t kLongestLine = 8192;
constexpr size_t kOverlap = 512;  // longer than any message, so that one of the parts has all of it
constexpr size_t kBlock = 16;
constexpr char kEscape = '\x1b';

char* put_utf8(std::uint32_t code, char* out) {
  constexpr std::array<std::uint32_t, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
  unsigned more = (code >= 0x80 ? 1U : 0U) + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  *out++ = static_cast<char>(kLeads[more] | code >> (6 * more));
  while (more-- > 0) *out++ = static_cast<char>(0x80U | (code >> (6 * more) & 0x3fU));
  return out;
}

// Copies a block of UTF-16 as one byte a character, and says whether it was all ASCII. Without branches, so that the
// compiler vectorizes it.
bool narrow_ascii(const char* units, bool is_little_endian, char* out) {
  const unsigned shift = is_little_endian == (std::endian::native == std::endian::little) ? 0 : 8;
  std::array<std::uint16_t, kBlock> wide{};
  std::array<char, kBlock> narrow{};
  std::memcpy(wide.data(), units, sizeof wide);
  std::uint16_t all_bits = 0;
  for (size_t i = 0; i < kBlock; ++i) {
    all_bits |= wide[i];
    narrow[i] = static_cast<char>(wide[i] | wide[i] >> 8U);
  }
  std::memcpy(out, narrow.data(), kBlock);
  return (all_bits & ~(0x7fU << shift)) == 0;
}

// Of the sequence that starts `text`.
size_t length_of_escape(std::string_view text) {
  const char kind = text.size() > 1 ? text[1] : ' ';
  if (kind == ']') {  // a link or a title. The ESC of its other ending is a sequence of its own
    const size_t end = std::min(text.find_first_of("\a\x1b", 2), text.size());
    return text.substr(end).starts_with('\a') ? end + 1 : end;
  }
  const bool has_parameters = kind == '[';
  size_t last = has_parameters ? 2 : 1;
  while (last < text.size() && text[last] >= ' ' && text[last] < (has_parameters ? '@' : '0')) ++last;
  return std::min(last + 1, text.size());
}

}  // namespace

void LineReader::read_all(std::string_view text, Consume consume) {
  LineReader reader(std::move(consume));
  reader.feed(text);
  reader.finish();
}

void LineReader::feed(std::string_view piece) {
  if (encoding_ != Encoding::kUnknown) return decode(piece);
  undecoded_ += piece;
  if (undecoded_.size() >= kBytesToDetect) detect_encoding();
}

void LineReader::finish() {
  if (encoding_ == Encoding::kUnknown) detect_encoding();
  end_line({});
}

void LineReader::detect_encoding() {
  const std::string held = std::exchange(undecoded_, {});
  std::string_view text = held;
  // Without a mark, UTF-16 shows in the zero half of each ASCII character.
  const size_t length = std::min(text.size(), kBytesToDetect);
  std::array<size_t, 2> zeros{};
  for (size_t i = 0; i < length; ++i) zeros[i % 2] += text[i] == '\0' ? 1U : 0U;
  encoding_ = Encoding::kUtf8;
  if (zeros[1] > zeros[0] + length / 4) encoding_ = Encoding::kUtf16Little;
  if (zeros[0] > zeros[1] + length / 4) encoding_ = Encoding::kUtf16Big;
  using Mark = std::pair<std::string_view, Encoding>;
  for (const auto& [mark, encoding] : {Mark("\xef\xbb\xbf", Encoding::kUtf8), Mark("\xff\xfe", Encoding::kUtf16Little),
                                       Mark("\xfe\xff", Encoding::kUtf16Big)}) {
    if (!held.starts_with(mark)) continue;
    text.remove_prefix(mark.size());
    encoding_ = encoding;
  }
  decode(text);
}

void LineReader::decode(std::string_view piece) {
  if (encoding_ != Encoding::kUtf8) return split_lines(from_utf16(piece));
  if (piece.find('\0') == std::string_view::npos) return split_lines(piece);
  // PowerShell appends UTF-16 to a file of any encoding. Without its zeros, the ASCII in that can be read.
  decoded_ = piece;
  std::erase(decoded_, '\0');
  split_lines(decoded_);
}

std::string_view LineReader::from_utf16(std::string_view piece) {
  const std::string_view bytes = undecoded_ += piece;
  const size_t units = bytes.size() / 2;
  const size_t low = encoding_ == Encoding::kUtf16Little ? 0 : 1;
  const auto unit = [bytes, low](size_t i) -> std::uint32_t {
    return static_cast<unsigned char>(bytes[2 * i + low]) + 256U * static_cast<unsigned char>(bytes[2 * i + 1 - low]);
  };
  decoded_.resize(std::max(decoded_.size(), 3 * units));
  char* out = decoded_.data();
  size_t at = 0;
  while (at < units) {
    if (at + kBlock < units && narrow_ascii(&bytes[2 * at], low == 0, out)) {
      at += kBlock;
      out += kBlock;
      continue;
    }
    std::uint32_t code = unit(at);
    const bool starts_pair = code >> 10U == 0xd800 >> 10U;
    if (starts_pair && at + 1 == units) break;
    if (starts_pair && unit(at + 1) >> 10U == 0xdc00 >> 10U)
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit(++at) & 0x3ffU));
    out = put_utf8(code, out);
    ++at;
  }
  undecoded_.erase(0, 2 * at);
  return {decoded_.data(), out};
}

void LineReader::split_lines(std::string_view text) {
  may_have_escapes_ = text.find(kEscape) != std::string_view::npos || unfinished_.find(kEscape) != std::string::npos;
  size_t feed = text.find('\n');
  size_t carriage = text.find('\r');
  size_t start = 0;
  for (size_t end = std::min(feed, carriage); end != std::string_view::npos; end = std::min(feed, carriage)) {
    if (end > start || !unfinished_.empty()) end_line(text.substr(start, end - start));
    start = end + 1;
    if (end == feed) {
      ++line_feeds_;
      feed = text.find('\n', start);
    } else {
      ++returns_;
      carriage = text.find('\r', start);
    }
  }
  keep(text.substr(start));
}

void LineReader::keep(std::string_view part) {
  while (unfinished_.size() + part.size() > kLongestLine) {
    const size_t room = kLongestLine - unfinished_.size();
    pass_on(unfinished_ += part.substr(0, room));
    part.remove_prefix(room);
    unfinished_.erase(0, kLongestLine - kOverlap);
  }
  unfinished_ += part;
}

void LineReader::end_line(std::string_view last_part) {
  if (unfinished_.empty() && last_part.size() <= kLongestLine) return pass_on(last_part);
  keep(last_part);
  pass_on(unfinished_);
  unfinished_.clear();
}

void LineReader::pass_on(std::string_view line) {
  if (line.empty()) return;
  if (size_t escape = may_have_escapes_ ? line.find(kEscape) : std::string_view::npos;
      escape != std::string_view::npos) {
    if (plain_.size() < line.size()) plain_.resize(line.size());
    char* out = plain_.data();
    for (; escape != std::string_view::npos; escape = line.find(kEscape)) {
      out = std::copy_n(line.data(), escape, out);
      line.remove_prefix(escape);
      line.remove_prefix(length_of_escape(line));
    }
    line = {plain_.data(), std::ranges::copy(line, out).out};
  }
  consume_(line, 1 + (line_feeds_ > 0 ? line_feeds_ : returns_));
}

}  // namespace testberth::explain
