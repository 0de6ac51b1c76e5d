#pragma once

#include <optional>
#include <set>
#include <string>

#include "attempt/test_environment.h"
#include "devices/back_ends/cuda_driver.h"
#include "platform/scratch_folder.h"

namespace testberth::attempt {

// How the CUDA probe gets into a test: a folder of links, in which libcuda.so.1 is the probe's front and the real
// driver has another name. Only a process that loads CUDA loads it.
class CudaFront {
 public:
  enum class Trial { kLoad, kStart };

  // Finds the driver that `environment` leads to, and tries the front on it. None if there is no driver.
  static Result<std::optional<CudaFront>> set_up(const ProbeFiles& probe, const std::string& survey,
                                                 Environment environment, Trial trial);

  // Takes the front of a run around this one off the library path.
  static void take_out(Environment& environment);

  // Comes after the test's own variables. False if they lead to another library, such as a mock, or forbid it.
  bool put_in(Environment& environment) const;

  [[nodiscard]] bool spares(TestId test) const { return spares_all_ || spared_.contains(test); }
  void spare(TestId test) { spared_.insert(test); }
  void spare_all() { spares_all_ = true; }

 private:
  CudaFront(platform::ScratchFolder folder, std::string driver, bool is_on_library_path)
      : folder_(std::move(folder)), driver_(std::move(driver)), is_on_library_path_(is_on_library_path) {}

  [[nodiscard]] Result<> make_links(const ProbeFiles& probe, const devices::CudaDriver& driver) const;

  platform::ScratchFolder folder_;
  std::filesystem::path driver_;
  bool is_on_library_path_;  // otherwise the loader finds it among the system's libraries
  std::set<TestId> spared_;
  bool spares_all_ = false;
};

}  // namespace testberth::attempt
