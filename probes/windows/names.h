// The names by which a probe and the runner find what they share.
#pragma once

#include <array>
#include <cstdio>
#include <string_view>

#include "probes/protocol.h"
#include "probes/slot_locks.h"

namespace testberth::probe {

using ObjectName = std::array<char, 128>;

// An answer as it goes through the pipe. 0 is no account.
struct Reply {
  Answer answer;
  AccountId account{};
};

inline ObjectName pipe_name(std::string_view token) {
  const std::string_view runner = token.substr(0, token.find(':'));
  ObjectName name{};
  static_cast<void>(
      std::snprintf(name.data(), name.size(), R"(\\.\pipe\%.*s)", static_cast<int>(runner.size()), runner.data()));
  return name;
}

// An account's id is random, so that it needs no more to tell it from those of other runs.
inline ObjectName name_in(AccountId id, int part) {
  ObjectName name{};
  static_cast<void>(
      std::snprintf(name.data(), name.size(), R"(Local\testberth-%lld-%d)", static_cast<long long>(id), part));
  return name;
}

inline ObjectName mapping_name(AccountId id) {
  return name_in(id, -1);
}

}  // namespace testberth::probe
