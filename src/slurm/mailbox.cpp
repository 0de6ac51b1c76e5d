#include "slurm/mailbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "base/text.h"
#include "journal/codec.h"
#include "platform/files.h"

namespace testberth::slurm {

std::filesystem::path Mailbox::batch(std::int64_t number) const {
  return folder / fmt::format("batch-{}.jsonl", number);
}

Result<> Mailbox::write_pulse(const Pulse& pulse) const {
  return platform::replace_file(folder / "pulse",
                                fmt::format("{} {} {} {} {}\n{}\n{}\n", pulse.beat, pulse.wants, pulse.sound.batch,
                                            pulse.sound.bytes, pulse.jobs, pulse.node, pulse.farewell));
}

std::optional<Pulse> Mailbox::read_pulse() const {
  std::istringstream text(read_shared(folder / "pulse"));
  Pulse pulse;
  (text >> pulse.beat >> pulse.wants >> pulse.sound.batch >> pulse.sound.bytes >> pulse.jobs).ignore();
  std::getline(std::getline(text, pulse.node), pulse.farewell);
  return text && pulse.jobs > 0 ? std::optional(pulse) : std::nullopt;
}

Result<> write_tests(const std::filesystem::path& file, std::vector<ListedTest> tests) {
  return platform::replace_file(file, journal::encode(0, RunBegan{.tests = std::move(tests)}) + "\n");
}

Result<std::vector<ListedTest>> read_tests(const std::filesystem::path& file) {
  const std::string text = read_shared(file);
  auto entry = text.empty() ? std::nullopt : journal::Decoder().decode(text).value_or(std::nullopt);
  auto* began = entry ? std::get_if<RunBegan>(&entry->event) : nullptr;
  if (began == nullptr) return fail("cannot read the tests in {}", file.string());
  return std::move(began->tests);
}

std::string read_shared(const std::filesystem::path& file, std::int64_t offset) {
  // NFS remembers for up to a minute what a name led to, or that it led nowhere. Opening the folder makes it ask.
  const platform::Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const platform::Descriptor fd(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): mostly there is a line to read, or nothing
  while (fd) {
    const ssize_t size = pread(fd.get(), buffer.data(), buffer.size(), offset + std::ssize(text));
    if (size <= 0) break;
    text.append(buffer.data(), static_cast<size_t>(size));
  }
  // Pages may reach the server out of order, and those that have not read as zeros.
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

std::int64_t push_to_server(const std::filesystem::path& file) {
  // Closing a descriptor that is open for writing is what NFS takes as the sign. On a local disk it costs nothing.
  const platform::Descriptor fd(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  struct stat status {};
  return fd && fstat(fd.get(), &status) == 0 ? status.st_size : 0;
}

}  // namespace testberth::slurm
