#include "cli/machine_commands.h"

#include <sys/utsname.h>

#include "cli/places.h"
#include "cli/terminal.h"
#include "os/clock.h"
#include "report/device_report.h"
#include "report/status_report.h"
#include "run/ledger_client.h"
#include "run/machine.h"

namespace testberth::cli {

Result<> show_devices(const Options& options) {
  TRY_LET(installation, run::Installation::locate());
  devices::Inventory inventory =
      run::begin_discovery(installation, options.environment, "").finish(devices::HostMemory().device());
  const auto front = attempt::CudaFront::set_up(installation.probe, installation.survey, options.environment,
                                                attempt::CudaFront::Trial::kStart);
  if (!front) inventory.problems.push_back("the CUDA probe cannot work: " + front.error().message);
  if (!front || *front) inventory.probe_loaded[Gauge::kCuda] = front.has_value();
  if (front && *front && options.limits.probes_cuda) inventory.list.note_cuda_probe();
  utsname system{};
  uname(&system);
  const report::MachineReport machine{TESTBERTH_VERSION,
                                      fmt::format("{} {} {}", system.sysname, system.release, system.machine),
                                      inventory.list.all(), inventory.probe_loaded, inventory.problems};
  print(options.as_json ? report::machine_json(machine) : report::machine_text(machine));
  return {};
}

Result<> show_status(const Options& options) {
  TRY_LET(installation, run::Installation::locate());
  TRY_LET(ledger, ledger::Ledger::open(ledger_folder(options.environment)));
  const devices::HostMemory host;
  devices::Inventory inventory =
      run::begin_discovery(installation, options.environment, state_folder(options.environment)).finish(host.device());
  report::MachineStatus status{inventory.list.all()};
  status.in_use.resize(status.devices.size());
  status.in_use[kHost] = host.used();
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
  status.now = os::monotonic_now();
  print(options.as_json ? report::status_json(status) : report::status_text(status));
  return {};
}

}  // namespace testberth::cli
