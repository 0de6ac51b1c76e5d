#include "platform/windows/ports.h"

#include <winsock2.h>
#include <ws2ipdef.h>

// After winsock2.h.
#include <iphlpapi.h>

#include <algorithm>
#include <span>

#include "platform/open_resources.h"

namespace testberth::platform {
namespace {

template <class Table>
void add_ports(std::set<int>& ports, const std::vector<ProcessId>& processes, auto fill) {
  DWORD size = 0;
  fill(nullptr, &size);
  std::vector<std::uint64_t> buffer(size / sizeof(std::uint64_t) + 512);  // the table may grow between the calls
  size = static_cast<DWORD>(buffer.size() * sizeof(std::uint64_t));
  if (fill(buffer.data(), &size) != NO_ERROR) return;
  const auto* table = reinterpret_cast<const Table*>(buffer.data());
  for (const auto& row : std::span(&table->table[0], table->dwNumEntries)) {
    if (std::ranges::count(processes, ProcessId{row.dwOwningPid}) > 0)
      ports.insert(ntohs(static_cast<u_short>(row.dwLocalPort)));
  }
}

}  // namespace

std::set<int> ports_of(const std::vector<ProcessId>& processes) {
  const auto tcp = [](ULONG family) {
    return [family](void* table, DWORD* size) {
      return GetExtendedTcpTable(table, size, FALSE, family, TCP_TABLE_OWNER_PID_LISTENER, 0);
    };
  };
  const auto udp = [](ULONG family) {
    return [family](void* table, DWORD* size) {
      return GetExtendedUdpTable(table, size, FALSE, family, UDP_TABLE_OWNER_PID, 0);
    };
  };
  std::set<int> ports;
  add_ports<MIB_TCPTABLE_OWNER_PID>(ports, processes, tcp(AF_INET));
  add_ports<MIB_TCP6TABLE_OWNER_PID>(ports, processes, tcp(AF_INET6));
  add_ports<MIB_UDPTABLE_OWNER_PID>(ports, processes, udp(AF_INET));
  add_ports<MIB_UDP6TABLE_OWNER_PID>(ports, processes, udp(AF_INET6));
  return ports;
}

// By the range that Windows comes with.
bool is_ephemeral_port(int port) {
  constexpr int kFirst = 49152;
  return port >= kFirst;
}

}  // namespace testberth::platform
