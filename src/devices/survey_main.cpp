// berth-survey BACK_END PROBE_LIBRARY: lists one back end's devices, and tells how full they are when asked. It is a
// process of its own so that a driver which crashes or hangs takes neither the run nor another back end with it.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <csignal>
#include <filesystem>
#include <memory>
#include "devices/back_ends.h"
#include "devices/survey_protocol.h"
#include "os/descriptor.h"

namespace testberth::devices {
namespace {

bool ask_node(const std::filesystem::path& node, unsigned long request, void* argument) {
  const os::Descriptor file(open(node.c_str(), O_RDWR | O_CLOEXEC));
  for (int tries = 0; file && tries < 10; ++tries) {
    if (ioctl(file.get(), request, argument) == 0) return true;
    if (errno != EINTR && errno != EAGAIN) break;
  }
  return false;
}

std::unique_ptr<BackEnd> open_back_end(std::string_view name, const std::string& probe_library) {
  if (name == name_of(Gauge::kNvml)) return open_nvml();
  if (name == name_of(Gauge::kDrm)) return open_drm("/", ask_node);
  return name == name_of(Gauge::kOpenCl) ? open_opencl(probe_library) : open_vulkan(probe_library);
}

[[noreturn]] void serve(int runner, const std::unique_ptr<BackEnd>& back_end) {
  send_text(runner, encode(back_end->list()));
  while (const auto ours = receive_pids(runner)) send_readings(runner, back_end->read(*ours));
  _exit(0);  // some drivers hang in their exit handlers
}

}  // namespace
}  // namespace testberth::devices

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  testberth::devices::serve(STDIN_FILENO, testberth::devices::open_back_end(argv[1], argv[2]));
}
