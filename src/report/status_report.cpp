#include "report/status_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace testberth::report {
namespace {

struct Tenant {
  const Peer& run;
  const PublishedLease& lease;
  PublishedLease::Share share;

  [[nodiscard]] std::string_view state() const {
    if (run.is_stopped) return "stopped";
    if (lease.is_queue_claim) return "queued";
    if (share.wanted > 0) return "held";
    return lease.is_server ? "server" : "running";
  }
};

struct PoolStatus {
  std::vector<Tenant> tenants;
  Bytes reserved = 0;
  std::optional<Bytes> outsiders;
};

// A nested run draws on its parent's lease, and counts only for what it has beyond that.
PublishedLease::Share counted(const MachineStatus& status, const PublishedLease& lease, PoolId pool) {
  PublishedLease::Share children;
  for (const Peer& run : status.runs) {
    for (const PublishedLease& other : run.leases) {
      if (other.parent != lease.id) continue;
      children.reserved += other.in(pool).reserved;
      children.used += other.in(pool).used;
    }
  }
  const Bytes used = std::max<Bytes>(lease.in(pool).used - children.used, 0);
  return {std::max(lease.in(pool).reserved - children.reserved, used), used};
}

PoolStatus pool_status(const MachineStatus& status, PoolId pool) {
  PoolStatus found{.outsiders = status.in_use[pool]};
  for (const Peer& run : status.runs) {
    for (const PublishedLease& lease : run.leases) {
      const PublishedLease::Share& share = lease.in(pool);
      if (share.reserved > 0 || share.wanted > 0 || share.process_slots > 0)
        found.tenants.push_back({run, lease, share});
      const PublishedLease::Share own = counted(status, lease, pool);
      found.reserved += own.reserved;
      if (found.outsiders) found.outsiders = std::max<Bytes>(*found.outsiders - own.used, 0);
    }
  }
  return found;
}

Seconds waited(const MachineStatus& status, const PublishedLease& lease) {
  return std::max(status.now - lease.waiting_since.value_or(lease.since), 0.0);
}

std::string tenant_line(const MachineStatus& status, const Tenant& tenant) {
  std::string figures;
  if (!tenant.lease.is_queue_claim)
    figures =
        fmt::format("reserves {} and uses {}, for {}", format_size(tenant.share.reserved),
                    format_size(tenant.share.used), format_duration(std::max(status.now - tenant.lease.since, 0.0)));
  const bool lacks_room = tenant.share.wanted > std::max<Bytes>(tenant.share.reserved, 1);
  if (tenant.share.wanted > 0)
    figures = appended(
        figures, "; ",
        fmt::format("awaits {}, for {}", lacks_room ? format_size(tenant.share.wanted) + " in all" : "its turn",
                    format_duration(waited(status, tenant.lease))));
  return printable(fmt::format("  {:<8} {} ({}): {}{}", tenant.state(), tenant.lease.name, tenant.run.label, figures,
                               tenant.share.is_exclusive ? "; exclusive" : "")) +
         "\n";
}

}  // namespace

std::string status_text(const MachineStatus& status) {
  std::string text;
  for (PoolId pool = 0; pool < status.devices.size(); ++pool) {
    const Device& device = status.devices[pool];
    if (device.shares_host_memory) continue;
    const PoolStatus found = pool_status(status, pool);
    text += fmt::format("{}{}: {}, of which {} reserved; outsiders {}\n", text.empty() ? "" : "\n",
                        printable(device.name), format_size(device.bytes), format_size(found.reserved),
                        found.outsiders ? "use " + format_size(*found.outsiders) : "are not measured");
    for (const Tenant& tenant : found.tenants) text += tenant_line(status, tenant);
  }
  return text;
}

std::string status_json(const MachineStatus& status) {
  using Json = nlohmann::ordered_json;
  Json report{{"format", 1}, {"pools", Json::array()}};
  for (PoolId pool = 0; pool < status.devices.size(); ++pool) {
    const Device& device = status.devices[pool];
    if (device.shares_host_memory) continue;
    const PoolStatus found = pool_status(status, pool);
    Json leases = Json::array();
    for (const Tenant& tenant : found.tenants) {
      leases.push_back({{"name", tenant.lease.name},
                        {"job", tenant.run.label},
                        {"state", tenant.state()},
                        {"reserved_bytes", tenant.share.reserved},
                        {"used_bytes", tenant.share.used},
                        {"wanted_bytes", tenant.share.wanted},
                        {"exclusive", tenant.share.is_exclusive},
                        {"seconds", std::max(status.now - tenant.lease.since, 0.0)},
                        {"waiting_seconds", tenant.share.wanted > 0 ? waited(status, tenant.lease) : 0}});
    }
    report["pools"].push_back({{"id", device.id},
                               {"name", device.name},
                               {"bytes", device.bytes},
                               {"reserved_bytes", found.reserved},
                               {"outsiders_bytes", found.outsiders ? Json(*found.outsiders) : Json()},
                               {"leases", leases}});
  }
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace testberth::report
