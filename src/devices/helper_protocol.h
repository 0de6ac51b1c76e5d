// What a survey helper and the runner say on descriptor 0, a socket that no driver will print to. The helper sends its
// Listing, and then answers each list of process ids with a Reading of each device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/description.h"

namespace testberth::devices {

// These throw nothing. What cannot be read is none.
std::string encode(const Listing& listing);
std::optional<Listing> decode_listing(std::string_view text);

bool send_text(int socket, std::string_view text);
std::optional<std::string> receive_text(int socket);

bool send_pids(int socket, const std::vector<std::int64_t>& pids);
std::optional<std::vector<std::int64_t>> receive_pids(int socket);

bool send_readings(int socket, const std::vector<Reading>& readings);
std::optional<std::vector<Reading>> receive_readings(int socket, size_t count);

}  // namespace testberth::devices
