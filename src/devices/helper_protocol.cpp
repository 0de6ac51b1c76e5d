#include "devices/helper_protocol.h"

#include <array>
#include <nlohmann/json.hpp>

#include "platform/helper_process.h"

namespace testberth::devices {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, name, id, uuid, pci, bytes, shares_host_memory, is_software,
                                   tells_total, tells_processes, is_prohibited, process_slots, family, ordinal,
                                   selector, properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Listing, devices, problems, probe_loaded)

namespace {

constexpr std::uint64_t kMostItems = 1 << 24;

struct ReadingHead {
  Bytes used = -1;
  bool is_gone = false;
};

template <class Items>
void pack(std::string& message, const Items& items) {
  const std::uint64_t count = items.size();
  message.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (count > 0)
    message.append(reinterpret_cast<const char*>(items.data()), count * sizeof(typename Items::value_type));
}

template <class Items>
bool send_items(const platform::Descriptor& channel, const Items& items) {
  std::string message;
  pack(message, items);
  return platform::send_all(channel, message.data(), message.size());
}

template <class Items>
std::optional<Items> receive_items(const platform::Descriptor& channel) {
  std::uint64_t count = 0;
  if (!platform::receive_all(channel, &count, sizeof count) || count > kMostItems) return std::nullopt;
  Items items;
  items.resize(count);
  return platform::receive_all(channel, items.data(), count * sizeof(typename Items::value_type))
             ? std::optional(std::move(items))
             : std::nullopt;
}

}  // namespace

std::string encode(const Listing& listing) {
  return nlohmann::json(listing).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<Listing> decode_listing(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<Listing>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

bool send_text(const platform::Descriptor& channel, std::string_view text) {
  return send_items(channel, text);
}

std::optional<std::string> receive_text(const platform::Descriptor& channel) {
  return receive_items<std::string>(channel);
}

bool send_pids(const platform::Descriptor& channel, const std::vector<std::int64_t>& pids) {
  return send_items(channel, pids);
}

std::optional<std::vector<std::int64_t>> receive_pids(const platform::Descriptor& channel) {
  return receive_items<std::vector<std::int64_t>>(channel);
}

// In one piece, so that the runner never waits for the rest.
bool send_readings(const platform::Descriptor& channel, const std::vector<Reading>& readings) {
  std::string message;
  for (const Reading& reading : readings) {
    pack(message, std::array{ReadingHead{reading.used.value_or(-1), reading.is_gone}});
    pack(message, reading.processes);
    pack(message, reading.problem);
  }
  return platform::send_all(channel, message.data(), message.size());
}

std::optional<std::vector<Reading>> receive_readings(const platform::Descriptor& channel, size_t count) {
  std::vector<Reading> readings;
  while (readings.size() < count) {
    const auto head = receive_items<std::vector<ReadingHead>>(channel);
    auto processes = receive_items<std::vector<ListedProcess>>(channel);
    auto problem = receive_text(channel);
    if (!head || head->empty() || !processes || !problem) return std::nullopt;
    const auto [used, is_gone] = head->front();
    readings.push_back(
        {used < 0 ? std::nullopt : std::optional(used), std::move(*processes), std::move(*problem), is_gone});
  }
  return readings;
}

}  // namespace testberth::devices
