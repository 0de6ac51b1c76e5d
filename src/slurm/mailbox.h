// What the submitter and its workers tell each other, in the run's folder:
//
//   orders.jsonl            the tests, with what the history knows of them
//   submitter               its pulse: a number that keeps changing, or "stop"
//   worker-W/pulse          see Pulse
//   worker-W/log            what the worker printed
//   worker-W/batch-B.jsonl  the tests that it is to run next; none, if it is to leave
//   worker-W/B/             that batch's journal and logs
//
// The folder may be on NFS. So each file has one writer, is replaced whole or only appended to, and is opened anew
// for each look. Nothing is locked or watched, and no time is compared with another machine's.
#pragma once

#include <compare>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/event.h"
#include "run/run_folder.h"

namespace testberth::slurm {

// A place in a worker's journals, which are numbered from 1.
struct Position {
  std::int64_t batch = 1;
  std::int64_t bytes = 0;

  auto operator<=>(const Position&) const = default;
};

struct Pulse {
  std::int64_t beat = 0;
  std::int64_t wants = 0;  // the number of the batch that it waits for, if it does
  Position sound;          // up to here, nothing that befell the job has touched its tests
  int jobs = 1;
  std::string node;
  std::string farewell;  // why it has left, if it has

  bool operator==(const Pulse&) const = default;
};

constexpr std::string_view kStopWord = "stop";
constexpr std::string_view kDoneWord = "it was done";  // the farewell of a worker that nothing went wrong for

inline std::filesystem::path orders_in(const std::filesystem::path& run) {
  return run / "orders.jsonl";
}
inline std::filesystem::path submitters_pulse_in(const std::filesystem::path& run) {
  return run / "submitter";
}

// One worker's folder.
struct Mailbox {
  std::filesystem::path folder;

  [[nodiscard]] std::filesystem::path run() const { return folder.parent_path(); }
  [[nodiscard]] std::filesystem::path log() const { return folder / "log"; }
  [[nodiscard]] std::filesystem::path batch(std::int64_t number) const;
  [[nodiscard]] std::filesystem::path results(std::int64_t number) const { return folder / std::to_string(number); }
  [[nodiscard]] std::filesystem::path journal(std::int64_t number) const { return results(number) / run::kJournalName; }

  [[nodiscard]] Result<> write_pulse(const Pulse& pulse) const;
  [[nodiscard]] std::optional<Pulse> read_pulse() const;
};

Result<> write_tests(const std::filesystem::path& file, std::vector<ListedTest> tests);
Result<std::vector<ListedTest>> read_tests(const std::filesystem::path& file);

// What another machine has written, from `offset` on. Empty if there is nothing yet.
std::string read_shared(const std::filesystem::path& file, std::int64_t offset = 0);

// Sends what has been appended to the server, and returns the file's size before that.
std::int64_t push_to_server(const std::filesystem::path& file);

}  // namespace testberth::slurm
