// What a CI job did besides running tests.
#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "model/profile.h"

namespace testberth {

// One `testberth step`.
struct Step {
  std::string name;
  Seconds start = 0;  // from the run's start, so mostly negative
  Seconds seconds = 0;
  bool has_ended = false;  // otherwise it is still going, or was killed
  int exit_code = 0;       // 128 and the signal, if it died of one
  std::optional<Bytes> output_bytes;
  std::optional<Bytes> host_bytes;
  std::optional<Bytes> gpu_bytes;
  std::optional<Seconds> usual_seconds;
  std::optional<Bytes> usual_output_bytes;
  Seconds cpu_wait_seconds = 0;
  std::optional<Bytes> usual_host_bytes;
  std::optional<Bytes> usual_gpu_bytes;
};

// Where the step has none yet.
inline void add_usual_figures(Step& step, const Profile& usual) {
  if (usual.lower_bound) return;
  if (!step.usual_seconds) step.usual_seconds = usual.seconds;
  if (!step.usual_output_bytes) step.usual_output_bytes = usual.output_bytes;
  if (!step.usual_host_bytes && usual.host > 0) step.usual_host_bytes = usual.host;
  if (!step.usual_gpu_bytes) step.usual_gpu_bytes = usual.gpu;
}

// The last time that `testberth launch` made one file.
struct Compile {
  std::string product;  // from the build folder
  std::string source;   // from the source folder if it is in there; empty for a link
  bool succeeded = false;
  Seconds seconds = 0;  // without held time
  Seconds held_seconds = 0;
  size_t attempts = 1;
  std::optional<Bytes> host_bytes;
  std::optional<Bytes> product_bytes;
  Seconds cpu_wait_seconds = 0;
};

}  // namespace testberth
