
#include "platform/system.h"

#include "platform/files.h"
#include "platform/linux/lease_folder.h"
#include "platform/linux/posix_loop.h"
#include "platform/linux/probe_socket.h"
#include "platform/linux/shepherded_tree.h"

namespace testberth::platform {

namespace {

constexpr const char* kShepherd = "berth-shepherd";

class Linux final : public System {
 public:
  EventLoop& loop() override { return *loop_; }

  std::unique_ptr<ProcessLauncher> make_launcher(const LauncherOptions& options) override {
    const auto* leases = dynamic_cast<const LeaseFolder*>(options.leases);
    return make_shepherd_launcher(*loop_, options.helpers / kShepherd, leases == nullptr ? -1 : leases->fd(),
                                  options.shares_terminal);
  }

  std::unique_ptr<ProbeChannel> make_probe_channel() override { return make_probe_socket(*loop_); }

  Result<std::unique_ptr<LeaseStore>> open_lease_store(const std::string& folder) override {
    TRY_LET(store, LeaseFolder::open(folder));
    return std::move(store);
  }

 private:
  std::unique_ptr<EventLoop> loop_ = make_posix_loop();
};

}  // namespace

Result<> check_helpers(const std::filesystem::path& folder) {
  const std::error_code refusal = check_access(folder / kShepherd, Access::kExecute);
  return refusal ? fail("cannot run {}: {}", (folder / kShepherd).string(), refusal.message()) : Result<>();
}

std::unique_ptr<System> native_system() {
  return std::make_unique<Linux>();
}

}  // namespace testberth::platform
