#include "run/throttle.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "os/files.h"

namespace testberth::run {
namespace {

// Opened anew, because making the inherited descriptor non-blocking would do that to make's too. If make did not pass
// the descriptors on, their numbers may be our own files by now.
os::Descriptor open_pipe(const std::string& path, int mode) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return {};
  return os::Descriptor(open(path.c_str(), mode | O_NONBLOCK | O_CLOEXEC));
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
  os::Descriptor from = open_pipe(ends[0], O_RDONLY);
  os::Descriptor to = open_pipe(ends[1], O_WRONLY);
  if (!from || !to) return std::nullopt;
  return Jobserver(std::move(from), std::move(to));
}

int Jobserver::hold(int count) {
  char token = 0;
  while (std::ssize(tokens_) < count && read(from_.get(), &token, 1) == 1) tokens_ += token;
  if (const auto kept = static_cast<size_t>(std::max(count, 0)); kept < tokens_.size()) {
    static_cast<void>(os::write_all(to_.get(), tokens_.substr(kept)));
    tokens_.resize(kept);
  }
  return static_cast<int>(tokens_.size());
}

int Throttle::allow(Seconds now, int running, int wanted) {
  // The load average lags, so what it leaves spare is handed out only once a second.
  double load = 0;
  if (most_load_ > 0 && now >= next_load_check_ && getloadavg(&load, 1) == 1) {
    by_load_ = running + std::max(0, most_load_ - static_cast<int>(std::ceil(load)));
    next_load_check_ = now + 1;
  }
  const int most = most_load_ > 0 ? by_load_ : std::numeric_limits<int>::max();
  return jobserver_ ? std::min(most, 1 + jobserver_->hold(std::max(std::min(wanted, most), running) - 1)) : most;
}

}  // namespace testberth::run
