#include "journal/journal.h"

#include <stdexcept>

#include "base/line_buffer.h"
#include "base/paths.h"
#include "base/text.h"
#include "journal/codec.h"
#include "platform/files.h"

namespace testberth::journal {
namespace {

constexpr Bytes kLargestJournal = 16 * kGiB;
constexpr Bytes kLongestHeader = 4096;
constexpr int kDeepestEvent = 100;
constexpr size_t kKeptBuffer = 64 * kKiB;

// The parser would take some 70 bytes of memory for each bracket.
bool is_nested_too_deep(std::string_view line) {
  int depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < line.size() && depth <= kDeepestEvent; ++at) {
    const char c = line[at];
    if (c == '\\') ++at;
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
  }
  return depth > kDeepestEvent;
}

Result<> apply_line(RunRecord& run, Decoder& decoder, std::string_view line, const EventHandler& on_event) {
  if (is_nested_too_deep(line)) return fail("this line is nested over {} deep", kDeepestEvent);
  TRY_LET(entry, decoder.decode(line));
  if (!entry) return {};
  try {
    run.apply(entry->time, entry->event);
  } catch (const std::out_of_range&) {
    return fail("this event does not follow from the lines before it");
  }
  on_event(run, entry->event);
  return {};
}

// Holds one line at a time.
class JournalReader {
 public:
  explicit JournalReader(const EventHandler& on_event) : on_event_(on_event) {}

  Result<> feed(std::string_view piece) {
    Result<> read;
    lines_.feed(piece, [&](const LineBuffer::Line& line) {
      if (!read) return;
      read = line.ending_size > 0 ? take_line(line.text())
                                  : fail("this line is longer than {} MiB", platform::kLargestGenerated / kMiB);
      if (read) ++number_;
    });
    return read && number_ == 1 && std::ssize(lines_.unfinished()) > kLongestHeader ? check_header("") : read;
  }

  // A last line that has no newline may be torn, and is then left out.
  Result<> finish() {
    const Result<> taken = lines_.unfinished().empty() ? Result<>() : take_line(lines_.unfinished());
    return number_ == 1 ? taken : Result<>();
  }

  [[nodiscard]] size_t line_number() const { return number_; }
  RunRecord& run() { return run_; }

 private:
  Result<> take_line(std::string_view line) {
    line = trim(line);
    if (number_ == 1) return check_header(std::ssize(line) > kLongestHeader ? "" : line);
    return line.empty() ? Result<>() : apply_line(run_, decoder_, line, on_event_);
  }

  const EventHandler& on_event_;
  Decoder decoder_;
  RunRecord run_;
  LineBuffer lines_{{.longest = platform::kLargestGenerated}};
  size_t number_ = 1;
};

}  // namespace

Result<Writer> Writer::create(const std::filesystem::path& path) {
  auto file = platform::create_file(path);
  if (!file) return fail("cannot write {}: {}", path_text(path), file.error().message);
  return Writer(path, std::move(*file));
}

Writer::Writer(std::filesystem::path path, platform::Descriptor file)
    : path_(std::move(path)), file_(std::move(file)), unwritten_(encode_header() + "\n") {}

void Writer::append(Seconds time, const Event& event) {
  if (!file_ || (std::holds_alternative<Tick>(event) && time < last_time_ + 1)) return;
  last_time_ = time;
  unwritten_.append(encode(time, event)).push_back('\n');
}

Result<> Writer::flush() {
  const auto written = platform::write_all(file_, unwritten_);
  unwritten_.clear();
  if (unwritten_.capacity() > kKeptBuffer) unwritten_.shrink_to_fit();  // the list of tests is one long line
  if (written) return {};
  file_.close();
  return fail("cannot write {}: {}", path_text(path_), written.error().message);
}

Result<RunRecord> read_journal(const std::filesystem::path& path, const EventHandler& on_event) {
  JournalReader reader(on_event);
  Result<> read;
  TRY(platform::read_bounded_pieces(path, {.size = kLargestJournal}, [&](std::string_view piece) {
    read = reader.feed(piece);
    return read.has_value();
  }));
  if (read) read = reader.finish();
  if (!read) return fail("{}:{}: {}", path_text(path), reader.line_number(), read.error().message);
  if (reader.run().devices.empty()) return fail("{}: the journal ends before its run began", path_text(path));
  return std::move(reader.run());
}

}  // namespace testberth::journal
