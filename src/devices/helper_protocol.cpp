#include "devices/helper_protocol.h"

#include <array>
#include <nlohmann/json.hpp>

#include "os/message.h"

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
bool send_items(int socket, const Items& items) {
  std::string message;
  pack(message, items);
  return os::send_bytes(socket, message.data(), message.size());
}

template <class Items>
std::optional<Items> receive_items(int socket) {
  std::uint64_t count = 0;
  if (!os::receive_message(socket, count) || count > kMostItems) return std::nullopt;
  Items items;
  items.resize(count);
  return os::receive_bytes(socket, items.data(), count * sizeof(typename Items::value_type))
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

bool send_text(int socket, std::string_view text) {
  return send_items(socket, text);
}

std::optional<std::string> receive_text(int socket) {
  return receive_items<std::string>(socket);
}

bool send_pids(int socket, const std::vector<std::int64_t>& pids) {
  return send_items(socket, pids);
}

std::optional<std::vector<std::int64_t>> receive_pids(int socket) {
  return receive_items<std::vector<std::int64_t>>(socket);
}

// In one piece, so that the runner never waits for the rest.
bool send_readings(int socket, const std::vector<Reading>& readings) {
  std::string message;
  for (const Reading& reading : readings) {
    pack(message, std::array{ReadingHead{reading.used.value_or(-1), reading.is_gone}});
    pack(message, reading.processes);
    pack(message, reading.problem);
  }
  return os::send_bytes(socket, message.data(), message.size());
}

std::optional<std::vector<Reading>> receive_readings(int socket, size_t count) {
  std::vector<Reading> readings;
  while (readings.size() < count) {
    const auto head = receive_items<std::vector<ReadingHead>>(socket);
    auto processes = receive_items<std::vector<ListedProcess>>(socket);
    auto problem = receive_text(socket);
    if (!head || head->empty() || !processes || !problem) return std::nullopt;
    const auto [used, is_gone] = head->front();
    readings.push_back(
        {used < 0 ? std::nullopt : std::optional(used), std::move(*processes), std::move(*problem), is_gone});
  }
  return readings;
}

}  // namespace testberth::devices
