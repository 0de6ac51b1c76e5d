#include "app/machine_commands.h"

#include "app/output.h"
#include "app/places.h"
#include "devices/back_ends/this_system.h"
#include "platform/clock.h"
#include "platform/this_process.h"
#include "report/device_report.h"
#include "report/status_report.h"
#include "run/ledger_client.h"
#include "run/local_machine.h"

namespace testberth::app {
namespace {

void try_cuda_probe(const run::Installation& installation, const Options& options, devices::Inventory& inventory) {
  const auto front = attempt::CudaFront::set_up(installation.probe, installation.survey, options.environment,
                                                attempt::CudaFront::Trial::kStart);
  if (!front) inventory.problems.push_back("the CUDA probe cannot work: " + front.error().message);
  if (!front || *front) inventory.probe_loaded[Gauge::kCuda] = front.has_value();
  if (front && *front && options.limits.probes_cuda) inventory.list.note_cuda_probe();
}

}  // namespace

Result<> show_devices(const Options& options) {
  TRY_LET(installation, run::Installation::locate());
  devices::Inventory inventory =
      run::begin_discovery(installation, options.environment, "").finish(devices::open_host_memory()->device());
  if (platform::kFeatures.cuda_probe) try_cuda_probe(installation, options, inventory);
  const auto vulkan = inventory.probe_loaded.find(Gauge::kVulkan);
  if (const std::string why = devices::why_loader_ignores_probe();
      vulkan != inventory.probe_loaded.end() && !vulkan->second && !why.empty())
    inventory.problems.push_back("the Vulkan loader did not load the probe: " + why);
  const report::MachineReport machine{TESTBERTH_VERSION, platform::system_name(), inventory.list.all(),
                                      inventory.probe_loaded, inventory.problems};
  print(options.as_json ? report::machine_json(machine) : report::machine_text(machine));
  return {};
}

Result<> show_status(const Options& options) {
  TRY_LET(installation, run::Installation::locate());
  const auto system = platform::native_system();
  TRY_LET(store, system->open_lease_store(ledger_folder(options.environment)));
  ledger::Ledger ledger(std::move(store));
  const auto host = devices::open_host_memory();
  devices::Inventory inventory =
      run::begin_discovery(installation, options.environment, state_folder(options.environment)).finish(host->device());
  report::MachineStatus status{inventory.list.all()};
  status.in_use.resize(status.devices.size());
  status.in_use[kHost] = host->used();
  for (const devices::Inventory::Source& source : inventory.sources) {
    source.survey->ask({});
    const auto readings = source.survey->answer();
    for (size_t i = 0; readings && i < source.devices.size(); ++i) {
      if (inventory.list.entry(source.devices[i]).total_from == source.survey->back_end())
        status.in_use[source.devices[i]] = (*readings)[i].used;
    }
  }
  ledger.look();
  for (const ledger::RunEntry* entry : ledger.others())
    status.runs.push_back(run::in_our_pools(*entry, status.devices));
  status.now = platform::monotonic_now();
  print(options.as_json ? report::status_json(status) : report::status_text(status));
  return {};
}

Result<> change_layer(const Options& options) {
  const std::string action = options.operands.empty() ? "" : options.operands.front();
  if (action != "register" && action != "unregister")
    return fail("layer takes register or unregister{}", suggestion(action, {"register", "unregister"}));
  TRY_LET(installation, run::Installation::locate());
  TRY_LET(done,
          action == "register" ? devices::register_probe(installation.probe.data_folder) : devices::unregister_probe());
  print(printable(done) + "\n");
  return {};
}

}  // namespace testberth::app
