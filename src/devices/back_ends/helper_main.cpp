// berth-survey BACK_END PROBE_LIBRARY: lists one back end's devices, and tells how full they are when asked. It is a
// process of its own so that a driver which crashes or hangs takes neither the run nor another back end with it.
//
// With a device's fingerprint as a third argument, it only exits with 0 if that device works. With one of the
// arguments of cuda_driver.h alone, it prints what it finds of that driver.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <memory>

#include "devices/back_ends.h"
#include "devices/back_ends/cuda_driver.h"
#include "devices/helper_protocol.h"
#include "platform/descriptor.h"

namespace testberth::devices {
namespace {

bool ask_node(const std::filesystem::path& node, unsigned long request, void* argument) {
  const platform::Descriptor file(open(node.c_str(), O_RDWR | O_CLOEXEC));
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

bool is_working(BackEnd& back_end, std::string_view fingerprint) {
  const std::vector<Description> listed = back_end.list().devices;
  const auto place = static_cast<size_t>(std::ranges::find(listed, fingerprint, fingerprint_of) - listed.begin());
  return place < listed.size() && !back_end.read({}).at(place).is_gone && back_end.works(place);
}

[[noreturn]] void tell_of_cuda_driver(std::string_view task) {
  const std::string line = "\n" + encode(inspect_cuda_driver(task == kStartCudaDriver));
  _exit(write(STDOUT_FILENO, line.data(), line.size()) == std::ssize(line) ? 0 : 1);
}

[[noreturn]] void serve(const platform::Descriptor& runner, const std::unique_ptr<BackEnd>& back_end) {
  send_text(runner, encode(back_end->list()));
  while (const auto ours = receive_pids(runner)) send_readings(runner, back_end->read(*ours));
  _exit(0);  // some drivers hang in their exit handlers
}

}  // namespace
}  // namespace testberth::devices

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) return 1;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (argc == 2) testberth::devices::tell_of_cuda_driver(argv[1]);
  const auto back_end = testberth::devices::open_back_end(argv[1], argv[2]);
  if (argc == 4) _exit(testberth::devices::is_working(*back_end, argv[3]) ? 0 : 1);
  testberth::devices::serve(testberth::platform::Descriptor(STDIN_FILENO), back_end);
}
