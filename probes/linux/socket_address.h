#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace testberth::probe {

// In the abstract namespace: it needs no disk, and leaves nothing behind when the runner is killed.
struct SocketAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t length = 0;

  explicit SocketAddress(std::string_view token) {
    const size_t size = std::min({token.find(':'), token.size(), sizeof address.sun_path - 1});
    std::memcpy(&address.sun_path[1], token.data(), size);
    length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size);
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

}  // namespace testberth::probe
