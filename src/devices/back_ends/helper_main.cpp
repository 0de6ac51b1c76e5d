// berth-survey BACK_END PROBE_LIBRARY: lists one back end's devices, and tells how full they are when asked. It is a
// process of its own so that a driver which crashes or hangs takes neither the run nor another back end with it.
//
// With a device's fingerprint as a third argument, it only exits with 0 if that device works. With one of the
// arguments of cuda_driver.h alone, it prints what it finds of that driver.
#include <algorithm>
#include <cstdlib>
#include <memory>

#include "devices/back_ends/cuda_driver.h"
#include "devices/back_ends/this_system.h"
#include "devices/helper_protocol.h"
#include "platform/helper_process.h"
#include "platform/terminal.h"

namespace testberth::devices {
namespace {

bool is_working(BackEnd& back_end, std::string_view fingerprint) {
  const std::vector<Description> listed = back_end.list().devices;
  const auto place = static_cast<size_t>(std::ranges::find(listed, fingerprint, fingerprint_of) - listed.begin());
  return place < listed.size() && !back_end.read({}).at(place).is_gone && back_end.works(place);
}

[[noreturn]] void tell_of_cuda_driver(std::string_view task) {
  platform::write_to(platform::Stream::kOutput, "\n" + encode(inspect_cuda_driver(task == kStartCudaDriver)));
  std::_Exit(0);
}

[[noreturn]] void serve(const platform::Descriptor& runner, const std::unique_ptr<BackEnd>& back_end) {
  send_text(runner, encode(back_end->list()));
  while (const auto ours = receive_pids(runner)) send_readings(runner, back_end->read(*ours));
  std::_Exit(0);  // some drivers hang in their exit handlers
}

}  // namespace
}  // namespace testberth::devices

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) return 1;
  const testberth::platform::Descriptor runner = testberth::platform::begin_as_helper();
  if (argc == 2) testberth::devices::tell_of_cuda_driver(argv[1]);
  const auto back_end = testberth::devices::open_back_end(
      testberth::value_named<testberth::Gauge>(argv[1]).value_or(testberth::Gauge::kVulkan), argv[2]);
  if (argc == 4) std::_Exit(testberth::devices::is_working(*back_end, argv[3]) ? 0 : 1);
  testberth::devices::serve(runner, back_end);
}
