#include "platform/jobserver.h"

#include "base/text.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

// Here the tokens are the count of a named semaphore.
std::optional<Jobserver> Jobserver::join(const Environment& environment) {
  constexpr std::string_view kFlag = "--jobserver-auth=";
  const std::string flags = value_of(environment, "MAKEFLAGS");
  std::string_view name;
  for (const std::string_view word : split(flags, ' ')) {
    if (word.starts_with(kFlag)) name = word.substr(kFlag.size());
  }
  if (name.empty()) return std::nullopt;
  Descriptor from = own(OpenSemaphoreW(SYNCHRONIZE, FALSE, widen(name).c_str()));
  Descriptor to = own(OpenSemaphoreW(SEMAPHORE_MODIFY_STATE, FALSE, widen(name).c_str()));
  if (!from || !to) return std::nullopt;
  return Jobserver(std::move(from), std::move(to));
}

int Jobserver::hold(int count) {
  while (std::ssize(tokens_) < count && is_signalled(from_)) tokens_ += '+';
  for (; !tokens_.empty() && std::ssize(tokens_) > count; tokens_.pop_back())
    ReleaseSemaphore(handle_of(to_), 1, nullptr);
  return static_cast<int>(tokens_.size());
}

}  // namespace testberth::platform
