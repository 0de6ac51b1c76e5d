#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "model/run_record.h"
#include "platform/descriptor.h"

namespace testberth::journal {

// Appends events to a file as they happen, so that a run which is killed can still be reported.
class Writer {
 public:
  static Result<Writer> create(const std::filesystem::path& path);

  void append(Seconds time, const Event& event);

  // After an error nothing more is written, so that the file ends in at most one torn line.
  Result<> flush();

 private:
  Writer(std::filesystem::path path, platform::Descriptor file);

  std::filesystem::path path_;
  platform::Descriptor file_;
  std::string unwritten_;
  Seconds last_time_ = 0;
};

// Calls `on_event` with each event applied. A torn last line is left out: the run was killed there.
using EventHandler = std::function<void(const RunRecord& so_far, const Event& event)>;
Result<RunRecord> read_journal(const std::filesystem::path& path, const EventHandler& on_event);

}  // namespace testberth::journal
