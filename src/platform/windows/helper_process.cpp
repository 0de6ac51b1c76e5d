#include "platform/helper_process.h"

#include "platform/windows/job.h"
#include "platform/windows/overlapped.h"
#include "platform/windows/spawn.h"

namespace testberth::platform {

// Its job object is what stands for it, and what kills it when we are gone.
Result<std::unique_ptr<HelperProcess>> HelperProcess::start(const Command& command) {
  TRY_LET(job, Job::create(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE));
  TRY_LET(ends, make_two_way_pipe());
  TRY(spawn_helper(command, {.input = handle_of(ends.theirs), .jobs = {job.handle()}}));
  return std::make_unique<HelperProcess>(duplicate(job.handle()).release(), std::move(ends.ours));
}

HelperProcess::~HelperProcess() {
  const Descriptor job(static_cast<int>(id_));
  TerminateJobObject(handle_of(job), kKilledCode);
}

bool HelperProcess::answers_within(Seconds patience) const {
  Overlapped watch(channel_);
  watch.await_data();
  return is_signalled(watch.event(), milliseconds_in(patience));
}

Descriptor begin_as_helper() {
  return own(GetStdHandle(STD_INPUT_HANDLE));
}

bool send_all(const Descriptor& channel, const void* data, size_t size) {
  Overlapped writing(channel);
  if (size > 0) writing.write(data, size);
  return size == 0 || writing.finish() == size;
}

bool receive_all(const Descriptor& channel, void* data, size_t size) {
  Overlapped reading(channel);
  for (size_t received = 0; received < size;) {
    reading.read(static_cast<char*>(data) + received, size - received);
    const std::optional<size_t> more = reading.finish();
    if (!more) return false;
    received += *more;
  }
  return true;
}

}  // namespace testberth::platform
