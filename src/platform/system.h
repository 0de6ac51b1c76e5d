#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "platform/event_loop.h"
#include "platform/lease_store.h"
#include "platform/probe_channel.h"
#include "platform/process_tree.h"

namespace testberth::platform {

// The parts of an operating system that a run waits on or shares with other processes. It must outlive all that it
// makes. The other headers of this folder declare plain functions, which each platform's folder defines.
class System {
 public:
  struct LauncherOptions {
    std::filesystem::path helpers;       // the folder of what check_helpers() looks for
    const LeaseStore* leases = nullptr;  // our entry there is to last as long as any tree's processes do
    bool shares_terminal = false;        // the trees get the signals that our terminal sends
    bool leaves_daemons = false;         // so a server that other programs have come to share must outlive any tree
  };

  virtual ~System() = default;

  virtual EventLoop& loop() = 0;
  virtual std::unique_ptr<ProcessLauncher> make_launcher(const LauncherOptions& options) = 0;
  virtual std::unique_ptr<ProbeChannel> make_probe_channel() = 0;
  virtual Result<std::unique_ptr<LeaseStore>> open_lease_store(const std::string& folder) = 0;
};

// Whether the programs that a launcher needs are in that folder.
Result<> check_helpers(const std::filesystem::path& folder);

// The one that this program was built for.
std::unique_ptr<System> native_system();

}  // namespace testberth::platform
