// What a driver helper and the runner say on a channel that no driver will print to. The helper sends its
// Listing, and then answers each list of process ids with a Reading of each device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/description.h"
#include "platform/descriptor.h"

namespace testberth::devices {

// These throw nothing. What cannot be read is none.
std::string encode(const Listing& listing);
std::optional<Listing> decode_listing(std::string_view text);

bool send_text(const platform::Descriptor& channel, std::string_view text);
std::optional<std::string> receive_text(const platform::Descriptor& channel);

bool send_pids(const platform::Descriptor& channel, const std::vector<std::int64_t>& pids);
std::optional<std::vector<std::int64_t>> receive_pids(const platform::Descriptor& channel);

bool send_readings(const platform::Descriptor& channel, const std::vector<Reading>& readings);
std::optional<std::vector<Reading>> receive_readings(const platform::Descriptor& channel, size_t count);

}  // namespace testberth::devices
