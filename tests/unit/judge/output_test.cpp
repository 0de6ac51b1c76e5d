#include <gmock/gmock.h>

#include "judge/activity.h"
#include "judge/log_keeper.h"
#include "judge/validation_messages.h"
#include "property.h"

namespace testberth::judge {
namespace {

using testing::ElementsAre;

std::string kept_of(LogKeeper& keeper, std::string_view output, size_t piece) {
  std::string log;
  for (size_t at = 0; at < output.size(); at += piece) log += keeper.take(output.substr(at, piece), 0);
  return log + keeper.flush();
}

TEST(LogKeeper, KeepsTheHeadAndTheTailAndKnowsWhereTheTailWent) {
  check_property(50, [] {
    std::string output;
    for (int line = pick(0, 2000); line > 0; --line) output += fmt::format("value {}\n", line);
    LogKeeper keeper(4096, true);
    const std::string log = kept_of(keeper, output, pick<size_t>(1, 9000));
    if (output.size() <= 4096) return RC_ASSERT(log == output);
    RC_ASSERT(log.size() < 4200U);
    RC_ASSERT(log.starts_with(output.substr(0, 2048)));
    RC_ASSERT(log.substr(keeper.place_in_log(output.size() - 100)) == output.substr(output.size() - 100));
    RC_ASSERT(keeper.facts(0).left_out == std::ssize(output) - 4096);
  });
}

TEST(LogKeeper, FoldsProgressButNotData) {
  std::string data;
  std::string progress;
  for (int line = 0; line < 20'000; ++line) {
    data += fmt::format("result {}\n", line);
    progress += line < 10'000 ? fmt::format("[{}/10000] uploading\n", line) : fmt::format("{} kB\r", line);
  }
  LogKeeper keeper(kMiB, true);
  EXPECT_EQ(kept_of(keeper, data + progress + "the error", 1000).substr(data.size()),
            "[0/10000] uploading\n[testberth: 9998 lines like the last left out]\n[9999/10000] uploading\n"
            "10000 kB\r\n[testberth: 9998 lines like the last left out]\n19999 kB\rthe error");
  EXPECT_EQ(keeper.facts(0).folded_lines, 2U * 9998);
}

TEST(LogKeeper, TellsSilenceFromBuffering) {
  const std::string line(100, 'x');
  LogKeeper honest(kMiB, true);
  for (const Seconds age : {0.1, 0.2, 3.0}) honest.take(line, age);
  EXPECT_DOUBLE_EQ(honest.facts(3).longest_silence, 2.8);
  EXPECT_EQ(honest.facts(3).arrivals.at(2).offset, 200U);
  EXPECT_FALSE(honest.facts(3).was_buffered);
  LogKeeper buffered(kMiB, true);
  buffered.take(line + line, 2.99);
  EXPECT_TRUE(buffered.facts(3).was_buffered);
}

TEST(ValidationMessages, AreCountedAndQuotedOncePerKind) {
  ValidationReader reader;
  reader.feed("fine\nX(ERROR): Validation Error: [ SYNC-HAZARD ] Object 0 | MessageID = 0x1 | vkCmdFill");
  reader.feed("Buffer: hazard\nValidation Error: [ SYNC-HAZARD ] again\n");
  EXPECT_EQ(reader.validation().value().count, 2U);
  EXPECT_THAT(reader.validation().value().first, ElementsAre("SYNC-HAZARD: vkCmdFillBuffer: hazard"));
}

TEST(Activity, ASpinInADriversWaitIsNoComputing) {
  EXPECT_EQ(activity_of(1, false, "#3 0x1 cudaStreamSynchronize"), Activity::kWaitingOnGpu);
  EXPECT_EQ(activity_of(1, false, "#0 0x1 main"), Activity::kComputing);
  EXPECT_EQ(activity_of(0, false, "#0 0x1 read"), Activity::kAsleep);
}

}  // namespace

}  // namespace testberth::judge
