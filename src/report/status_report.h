#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/peer.h"

namespace testberth::report {

// Who holds and awaits what, now.
struct MachineStatus {
  std::vector<Device> devices;               // the host first
  std::vector<std::optional<Bytes>> in_use;  // of each, by anyone; none where that is not told
  std::vector<Peer> runs;
  Seconds now = 0;
};

std::string status_text(const MachineStatus& status);
std::string status_json(const MachineStatus& status);

}  // namespace testberth::report
