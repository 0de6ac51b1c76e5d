// What one run writes into the ledger. docs/formats.md describes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/peer.h"

namespace testberth::ledger {

struct RunEntry {
  Peer run;
  std::vector<std::string> pools;  // the devices' ids, in the order of each lease's shares
};

// A page's file is a header line and a body. The header changes with each heartbeat.
struct Envelope {
  Seconds heartbeat = 0;
  std::string_view body;
};

std::string body_of(const RunEntry& entry);
std::string sealed(const Envelope& envelope);

// Anyone may have written the text. None for garbage, for a torn write, and for another format.
std::optional<Envelope> unseal(std::string_view text);
std::optional<RunEntry> entry_in(std::string_view body);

}  // namespace testberth::ledger
