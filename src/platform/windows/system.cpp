#include "platform/system.h"

#include "platform/windows/job_tree.h"
#include "platform/windows/probe_pipe.h"

namespace testberth::platform {
namespace {

class Windows final : public System {
 public:
  EventLoop& loop() override { return *loop_; }

  std::unique_ptr<ProcessLauncher> make_launcher(const LauncherOptions& options) override {
    return make_job_launcher(*loop_, dynamic_cast<const SharedLeases*>(options.leases), options.leaves_daemons);
  }

  std::unique_ptr<ProbeChannel> make_probe_channel() override { return make_probe_pipe(*loop_); }

  Result<std::unique_ptr<LeaseStore>> open_lease_store(const std::string& folder) override {
    TRY_LET(store, SharedLeases::open(folder));
    return std::move(store);
  }

 private:
  std::unique_ptr<HandleLoop> loop_ = make_handle_loop();
};

}  // namespace

// Job objects do what takes a helper on Linux.
Result<> check_helpers(const std::filesystem::path& /*folder*/) {
  return {};
}

std::unique_ptr<System> native_system() {
  return std::make_unique<Windows>();
}

}  // namespace testberth::platform
