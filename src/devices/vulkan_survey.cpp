#include "devices/vulkan_survey.h"

#include <sys/wait.h>

#include <csignal>

#include "devices/survey_protocol.h"
#include "os/message.h"
#include "os/spawn.h"

namespace testberth::devices {
namespace {

constexpr int kPatienceSeconds = 15;  // waking a sleeping GPU can take several

}  // namespace

VulkanSurvey::VulkanSurvey(const std::string& helper, const std::string& probe_library,
                           const Environment& environment) {
  auto channel = os::make_socket_pair();
  if (!channel) {
    helper_ = tl::unexpected(channel.error());
    return;
  }
  helper_ = os::spawn(helper, {{helper, probe_library}, assignments_of(environment)}, {channel->theirs.get(), -1, -1});
  channel_ = std::move(channel->ours);
}

VulkanSurvey::~VulkanSurvey() {
  if (!helper_) return;
  kill(*helper_, SIGKILL);
  // Its socket closes as it dies. One that is stuck in the driver is not waited for.
  shutdown(fd(), SHUT_WR);
  if (os::is_ready(fd(), POLLRDHUP, 1000)) os::reap(*helper_);
}

Result<> VulkanSurvey::receive(void* data, size_t size) {
  TRY(Result<pid_t>(helper_));
  if (!os::is_ready(fd(), POLLIN, 1000 * kPatienceSeconds)) {
    return fail("the Vulkan driver did not answer within {} s", kPatienceSeconds);
  }
  if (!os::receive_bytes(fd(), data, size)) return fail("the Vulkan driver crashed when asked about its devices");
  return {};
}

Result<VulkanSurvey::Found> VulkanSurvey::devices() {
  Greeting greeting;
  TRY(receive(&greeting, sizeof greeting));
  Found found{std::vector<probe::DeviceFacts>(greeting.device_count), greeting.probe_loaded};
  for (probe::DeviceFacts& facts : found.devices) TRY(receive(&facts, sizeof facts));
  device_count_ = found.devices.size();
  return found;
}

void VulkanSurvey::ask() {  // NOLINT(readability-make-member-function-const): it changes what the helper does
  os::send_message(fd(), '?');
}

Result<std::vector<std::optional<Bytes>>> VulkanSurvey::answer() {
  std::vector<std::int64_t> figures(device_count_);
  TRY(receive(figures.data(), figures.size() * sizeof(std::int64_t)));
  std::vector<std::optional<Bytes>> used;
  used.reserve(figures.size());
  for (const std::int64_t figure : figures)
    used.push_back(figure == kUseUnknown ? std::nullopt : std::optional(figure));
  return used;
}

}  // namespace testberth::devices
