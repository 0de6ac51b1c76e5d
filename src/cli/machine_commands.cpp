#include "cli/machine_commands.h"

#include <sys/utsname.h>
#include "cli/terminal.h"
#include "report/device_report.h"
#include "run/machine.h"

namespace testberth::cli {

Result<> show_devices(const Options& options) {
  TRY_LET(installation, run::Installation::locate());
  const devices::Inventory inventory =
      run::begin_stocktaking(installation, options.environment, "").finish(devices::HostMemory().device());
  utsname system{};
  uname(&system);
  const report::MachineReport machine{TESTBERTH_VERSION,
                                      fmt::format("{} {} {}", system.sysname, system.release, system.machine),
                                      inventory.list.all(), inventory.probe_loaded, inventory.problems};
  print(options.as_json ? report::machine_json(machine) : report::machine_text(machine));
  return {};
}

}  // namespace testberth::cli
