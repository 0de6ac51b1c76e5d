// Whole messages over a Unix socket, each with a file descriptor if need be. It needs only the C library, since the
// probes use it too.
#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <type_traits>

#include "platform/descriptor.h"

namespace testberth::platform {

struct alignas(cmsghdr) AttachmentBuffer {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

// Waits up to `milliseconds` (-1: for ever) for POLLIN or POLLOUT. A closed other end counts as ready.
inline bool is_ready(int fd, short event, int milliseconds = 0) {
  pollfd watched{.fd = fd, .events = event};
  return TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds)) > 0;
}

inline bool send_bytes(int socket, const void* data, size_t size, int attached_fd = -1) {
  iovec rest{const_cast<void*>(data), size};  // NOLINT(*-const-cast): iovec serves both directions
  AttachmentBuffer attachment;
  msghdr message{.msg_iov = &rest, .msg_iovlen = 1};
  if (attached_fd >= 0) {
    message.msg_control = &attachment;
    message.msg_controllen = attachment.bytes.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &attached_fd, sizeof(int));
  }
  while (rest.iov_len > 0) {
    const ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
    if (sent < 0 && (errno == EINTR || (errno == EAGAIN && is_ready(socket, POLLOUT, -1)))) continue;
    if (sent < 0) return false;
    rest = {static_cast<char*>(rest.iov_base) + sent, rest.iov_len - static_cast<size_t>(sent)};
    message = {.msg_iov = &rest, .msg_iovlen = 1};
  }
  return true;
}

// False if the other end is gone before all of it has come.
inline bool receive_bytes(int socket, void* data, size_t size, Descriptor* attached = nullptr) {
  iovec rest{data, size};
  while (rest.iov_len > 0) {
    AttachmentBuffer attachment;
    msghdr message{
        .msg_iov = &rest, .msg_iovlen = 1, .msg_control = &attachment, .msg_controllen = attachment.bytes.size()};
    const ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return false;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
      Descriptor owned(fd);
      if (attached != nullptr) *attached = std::move(owned);
    }
    rest = {static_cast<char*>(rest.iov_base) + received, rest.iov_len - static_cast<size_t>(received)};
  }
  return true;
}

template <class Message>
bool send_message(int socket, const Message& message, int attached_fd = -1) {
  static_assert(std::is_trivially_copyable_v<Message>);
  return send_bytes(socket, &message, sizeof message, attached_fd);
}

template <class Message>
bool receive_message(int socket, Message& message, Descriptor* attached = nullptr) {
  static_assert(std::is_trivially_copyable_v<Message>);
  return receive_bytes(socket, &message, sizeof message, attached);
}

}  // namespace testberth::platform
