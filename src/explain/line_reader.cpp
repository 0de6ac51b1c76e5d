#include "explain/line_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <locale>
#include <utility>

namespace testberth::explain {
namespace {

constexpr size_t kBytesToDetect = 256;
constexpr char kEscape = '\x1b';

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
  lines_.finish([this](const LineBuffer::Line& line) { pass_on(line.text()); });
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
  undecoded_ += piece;
  std::u16string units(undecoded_.size() / 2, 0);
  std::memcpy(units.data(), undecoded_.data(), 2 * units.size());
  if ((encoding_ == Encoding::kUtf16Little) != (std::endian::native == std::endian::little)) {
    for (char16_t& unit : units) unit = std::rotl(static_cast<std::uint16_t>(unit), 8);
  }
  const auto& to_utf8 = std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  decoded_.resize(3 * units.size());
  auto* const begin = reinterpret_cast<char8_t*>(decoded_.data());
  char8_t* out = begin;
  const char16_t* next = units.data();
  std::mbstate_t state{};
  // Half a surrogate pair is left out, unless the other half may be in the next piece.
  while (to_utf8.out(state, next, units.data() + units.size(), next, out, begin + decoded_.size(), out) ==
         std::codecvt_base::error)
    ++next;
  undecoded_.erase(0, 2 * static_cast<size_t>(next - units.data()));
  return {decoded_.data(), static_cast<size_t>(out - begin)};
}

void LineReader::split_lines(std::string_view text) {
  may_have_escapes_ =
      text.find(kEscape) != std::string_view::npos || lines_.unfinished().find(kEscape) != std::string_view::npos;
  lines_.feed(text, [this](const LineBuffer::Line& line) {
    pass_on(line.text());
    if (line.ending_size > 0) ++(line.bytes.ends_with('\n') ? line_feeds_ : returns_);
  });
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
