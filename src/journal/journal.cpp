#include "journal/journal.h"

#include <stdexcept>

#include "core/text.h"
#include "journal/codec.h"
#include "os/files.h"

namespace testberth::journal {
namespace {

Result<> apply_line(RunRecord& run, std::string_view line, const EventHandler& on_event) {
  TRY_LET(entry, decode(line));
  if (!entry) return {};
  try {
    run.apply(entry->time, entry->event);
  } catch (const std::out_of_range&) {
    return fail("this event does not follow from the lines before it");
  }
  on_event(run, entry->event);
  return {};
}

}  // namespace

Result<Writer> Writer::create(const std::filesystem::path& path) {
  auto file = os::create_file(path);
  if (!file) return fail("cannot write {}: {}", path.string(), file.error().message);
  return Writer(path, std::move(*file));
}

Writer::Writer(std::filesystem::path path, os::Descriptor file)
    : path_(std::move(path)), file_(std::move(file)), unwritten_(encode_header() + "\n") {}

void Writer::append(Seconds time, const Event& event) {
  if (!file_ || (std::holds_alternative<Tick>(event) && time < last_time_ + 1)) return;
  last_time_ = time;
  unwritten_.append(encode(time, event)).push_back('\n');
}

Result<> Writer::flush() {
  const auto written = os::write_all(file_.get(), unwritten_);
  unwritten_.clear();
  if (written) return {};
  file_.close();
  return fail("cannot write {}: {}", path_.string(), written.error().message);
}

Result<RunRecord> read_journal(const std::filesystem::path& path, const EventHandler& on_event) {
  TRY_LET(text, os::read_file(path));
  RunRecord run;
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const size_t end = rest.find('\n');
    const std::string_view line = trim(rest.substr(0, end));
    const bool is_torn = end == std::string_view::npos;
    rest.remove_prefix(is_torn ? rest.size() : end + 1);
    if (number > 1 && line.empty()) continue;
    const Result<> read = number == 1 ? check_header(line) : apply_line(run, line, on_event);
    if (!read && (number == 1 || !is_torn)) return fail("{}:{}: {}", path.string(), number, read.error().message);
  }
  if (run.devices.empty()) return fail("{}: the journal ends before its run began", path.string());
  return run;
}

}  // namespace testberth::journal
