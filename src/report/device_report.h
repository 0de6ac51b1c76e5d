// What a maintainer asks of a bug reporter.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/run_record.h"

namespace testberth::report {

struct MachineReport {
  std::string version;  // testberth's
  std::string system;
  std::vector<Device> devices;         // the host first
  std::map<Gauge, bool> probe_loaded;  // for each API that has a device
  std::vector<std::string> problems;
};

std::string machine_text(const MachineReport& machine);
std::string machine_json(const MachineReport& machine);

// "2 x Tesla T4 (15.0 GiB, driver 550.54.15)", for each kind. Empty with no GPU.
std::string gpus_in_short(const RunRecord& run);

}  // namespace testberth::report
