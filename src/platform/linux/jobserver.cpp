#include "platform/jobserver.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/files.h"

namespace testberth::platform {

namespace {

// Opened anew, because making the inherited descriptor non-blocking would do that to make's too. If make did not pass
// the descriptors on, their numbers may be our own files by now.
Descriptor open_pipe(const std::string& path, int mode) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return {};
  return Descriptor(open(path.c_str(), mode | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

std::optional<Jobserver> Jobserver::join(const Environment& environment) {
  const std::string flags = value_of(environment, "MAKEFLAGS");
  std::string_view address;
  for (const std::string_view word : split(flags, ' ')) {
    for (const std::string_view flag : {"--jobserver-auth=", "--jobserver-fds=", "-J"}) {
      if (word.starts_with(flag)) address = word.substr(flag.size());
    }
  }
  std::vector<std::string> ends;
  for (const std::string_view fd : split(address, ',')) ends.push_back(fmt::format("/proc/self/fd/{}", fd));
  if (address.starts_with("fifo:")) ends.assign(2, std::string(address.substr(5)));
  if (ends.size() != 2) return std::nullopt;
  Descriptor from = open_pipe(ends[0], O_RDONLY);
  Descriptor to = open_pipe(ends[1], O_WRONLY);
  if (!from || !to) return std::nullopt;
  return Jobserver(std::move(from), std::move(to));
}

int Jobserver::hold(int count) {
  char token = 0;
  while (std::ssize(tokens_) < count && read(from_.get(), &token, 1) == 1) tokens_ += token;
  if (const auto kept = static_cast<size_t>(std::max(count, 0)); kept < tokens_.size()) {
    static_cast<void>(write_all(to_, tokens_.substr(kept)));
    tokens_.resize(kept);
  }
  return static_cast<int>(tokens_.size());
}

}  // namespace testberth::platform
