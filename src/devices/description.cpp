#include "devices/description.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace testberth::devices {

probe::PciAddress parse_pci(std::string_view text) {
  std::string fields(text);
  std::ranges::replace(fields, '.', ':');
  std::vector<std::uint64_t> numbers;
  for (const std::string_view field : split(fields, ':')) {
    const auto number = parse_hex(field);
    if (!number) return 0;
    numbers.push_back(*number);
  }
  return numbers.size() == 4 ? probe::pci_address(numbers[0], numbers[1], numbers[2], numbers[3]) : 0;
}

std::string format_pci(probe::PciAddress address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", (address >> 16U) & 0xffffffffU, (address >> 8U) & 0xffU,
                     (address >> 3U) & 0x1fU, address & 7U);
}

probe::Uuid parse_uuid(std::string_view text) {
  std::string digits(text.substr(std::min<size_t>(text.size(), 4)));
  std::erase(digits, '-');
  probe::Uuid uuid{};
  for (size_t i = 0; digits.size() == 2 * uuid.size() && i < uuid.size(); ++i) {
    uuid[i] = static_cast<std::uint8_t>(parse_hex(digits.substr(2 * i, 2)).value_or(0));
  }
  return uuid;
}

std::string format_uuid(const probe::Uuid& uuid) {
  std::string text = "GPU";
  for (size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", uuid[i]);
  }
  return text;
}

Description description_of(const probe::DeviceFacts& facts) {
  return {.name = {facts.name.data(), strnlen(facts.name.data(), facts.name.size())},
          .uuid = facts.uuid,
          .pci = facts.pci,
          .bytes = facts.bytes,
          .shares_host_memory = facts.shares_host_memory,
          .is_software = facts.is_software,
          .tells_total = facts.has_budget};
}

}  // namespace testberth::devices
