// What a back end tells of its devices.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/probed_api.h"
#include "platform/conventions.h"
#include "probes/protocol.h"

namespace testberth::devices {

// The set of variables that chooses among a vendor's devices.
enum class Family { kNone, kCuda, kHip, kLevelZero };

// Of a card whose memory the kernel manages, and keeps counted after a process has ended.
constexpr const char* kCoherentProperty = "coherent";

struct Description {
  std::string name;
  std::string id;  // only where it is not made of the UUID or the PCI address
  probe::Uuid uuid{};
  probe::PciAddress pci = 0;
  Bytes bytes = 0;
  bool shares_host_memory = false;
  bool is_software = false;
  bool tells_total = false;      // how much all processes use
  bool tells_processes = false;  // and how much each does
  bool is_prohibited = false;
  int process_slots = 0;  // how many processes may have it open; 0: any
  Family family = Family::kNone;
  int ordinal = 0;       // its index in the family's variables
  std::string selector;  // its name there, if it has one
  std::map<std::string, std::string> properties;
};

struct Listing {
  std::vector<Description> devices;
  std::vector<std::string> problems;
  bool probe_loaded = false;
};

struct ListedProcess {
  std::int64_t pid = 0;  // as the driver has it, which may be a thread's, or the host's in a container
  Bytes bytes = 0;       // 0 also if the driver does not tell
  Bytes peak = 0;        // where the driver keeps one
};

// One look at one device.
struct Reading {
  std::optional<Bytes> used;
  std::vector<ListedProcess> processes;
  std::string problem;
  bool is_gone = false;
};

// One way to learn about devices. Each runs in a helper process of its own.
class BackEnd {
 public:
  virtual ~BackEnd() = default;
  virtual Listing list() = 0;

  // One for each device that was listed. `ours` are the processes of the run's tests.
  virtual std::vector<Reading> read(const std::vector<std::int64_t>& ours) = 0;

  // Whether the listed device at this place takes work. Where none can be given, being listed must do.
  virtual bool works(size_t /*place*/) { return true; }
};

// "0000:03:00.0". The domain may have any number of digits, and the letters any case. 0 if it is no address.
probe::PciAddress parse_pci(std::string_view text);
std::string format_pci(probe::PciAddress address);

// As nvidia-smi writes it: "GPU-5a5a5a5a-5a5a-...". Zeros if it is no UUID.
probe::Uuid parse_uuid(std::string_view text);
std::string format_uuid(const probe::Uuid& uuid);

constexpr Gauge gauge_of(probe::Api api) {
  return kProbedApis.at(static_cast<size_t>(api)).gauge;
}

constexpr bool has_probe_here(Gauge back_end) {
  return back_end == Gauge::kOpenCl ? platform::kFeatures.opencl_probe : is_probe(back_end);
}

Description description_of(const probe::DeviceFacts& facts);

// What tells a device from the others of its back end, in another process too.
inline std::string fingerprint_of(const Description& device) {
  return fmt::format("{} {:02x} {}", device.name, fmt::join(device.uuid, ""), device.pci);
}

}  // namespace testberth::devices
