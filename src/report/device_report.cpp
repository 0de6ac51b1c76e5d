#include "report/device_report.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "platform/conventions.h"

namespace testberth::report {
namespace {

std::string row(std::string_view title, const std::string& text) {
  return text.empty() ? "" : fmt::format("  {:<20}{}\n", title, printable(text));
}

std::string api_row(const Device& device, std::string_view title, const std::string& api) {
  const std::string version = device.property(api + ".version");
  const std::string driver = device.property(api + ".driver");
  return row(title, driver.empty() ? version : fmt::format("{} ({})", version, driver));
}

std::string device_text(const Device& device) {
  const char* memory_note = device.is_software          ? " (a software device, counted as host memory)"
                            : device.shares_host_memory ? " (counted as host memory)"
                                                        : "";
  std::string text = fmt::format("\n{}\n", printable(device.name)) + row("id", device.id) +
                     row("memory", format_size(device.bytes) + memory_note);
  for (const char* key : {"vendor", "model", "pci", "architecture", "driver", "kernel-driver", "compute-capability",
                          "compute-mode", kWatchdogProperty})
    text += row(key, device.property(key));
  return text + api_row(device, "CUDA", "cuda") + api_row(device, "Vulkan", "vulkan") +
         row("queue families", device.property("vulkan.queue-families")) + api_row(device, "OpenCL", "opencl") +
         row("measured by", device.property("measured-by")) +
         row("others' use from", device.shares_host_memory               ? ""
                                 : device.property("total-from").empty() ? "nowhere, so 1/64 is left free"
                                                                         : device.property("total-from")) +
         row("for tests",
             device.is_granted ? "" : "no: it is outside this process's grant, or its compute mode forbids it");
}

std::string_view probe_state(const MachineReport& machine, Gauge api) {
  if ((api == Gauge::kOpenCl && !platform::kFeatures.opencl_probe) ||
      (api == Gauge::kCuda && !platform::kFeatures.cuda_probe))
    return "not available";
  const auto loaded = machine.probe_loaded.find(api);
  return loaded == machine.probe_loaded.end() ? "no device" : loaded->second ? "loads" : "does not load";
}

}  // namespace

std::string machine_text(const MachineReport& machine) {
  std::string text = fmt::format("testberth {} on {}\n", machine.version, printable(machine.system)) +
                     row("host memory", format_size(machine.devices.front().bytes));
  for (const ProbedApi& api : kProbedApis)
    text += row(fmt::format("{} probe", name_of(api.gauge)), std::string(probe_state(machine, api.gauge)));
  for (const std::string& problem : machine.problems) text += row("problem", problem);
  for (size_t id = kHost + 1; id < machine.devices.size(); ++id) text += device_text(machine.devices[id]);
  return machine.devices.size() > 1 ? text : text + "\nNo GPU was found.\n";
}

std::string machine_json(const MachineReport& machine) {
  using Json = nlohmann::ordered_json;
  Json report{{"format", 1},
              {"version", machine.version},
              {"system", machine.system},
              {"host_bytes", machine.devices.front().bytes},
              {"devices", Json::array()},
              {"problems", machine.problems}};
  for (const ProbedApi& api : kProbedApis)
    report["probes"][std::string(name_of(api.gauge))] = probe_state(machine, api.gauge);
  for (size_t id = kHost + 1; id < machine.devices.size(); ++id) {
    const Device& device = machine.devices[id];
    report["devices"].push_back({{"id", device.id},
                                 {"name", device.name},
                                 {"bytes", device.bytes},
                                 {"shares_host_memory", device.shares_host_memory},
                                 {"software", device.is_software},
                                 {"granted", device.is_granted},
                                 {"properties", device.properties}});
  }
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string gpus_in_short(const RunRecord& run) {
  std::vector<std::pair<std::string, int>> kinds;
  for (const Device* gpu : run.gpus()) {
    const std::string driver = gpu->property("driver");
    const std::string text =
        fmt::format("{} ({}{})", gpu->name, format_size(gpu->capacity()), driver.empty() ? "" : ", driver " + driver);
    if (kinds.empty() || kinds.back().first != text) kinds.emplace_back(text, 0);
    ++kinds.back().second;
  }
  std::string line;
  for (const auto& [text, count] : kinds)
    line = appended(line, ", ", count > 1 ? fmt::format("{} x {}", count, text) : text);
  return line;
}

}  // namespace testberth::report
