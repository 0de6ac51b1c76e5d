// Everything that happens in a run. The scheduler turns facts into actions, the journal stores both, and every report
// is computed from them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/bottleneck.h"
#include "model/budget.h"
#include "model/inquiry.h"
#include "model/outcome.h"
#include "model/probed_api.h"
#include "model/profile.h"
#include "model/ruling.h"
#include "model/run_policy.h"
#include "model/shard.h"
#include "model/suite_kind.h"
#include "model/test.h"
#include "model/timeline.h"

namespace testberth {

using AttemptId = Id<struct Start>;  // counts from 0 in the order of starting

struct ListedTest {
  int number = 0;
  int occurrence = 0;
  std::string name;
  std::vector<std::string> labels;
  int processors = 1;
  bool sets_up_fixture = false;
  std::vector<Profile> profiles;
  int case_number = 0;     // from 1; 0 unless it is a case of a test that is split
  std::string whole_name;  // the name of that test
  Repeat repeat;
  bool is_sized = false;    // it declares its GPU memory, or is exclusive
  std::string source;       // of a compile
  bool runs_alone = false;  // a Slurm worker is to run nothing beside it
  std::vector<std::string> remembered_locks;

  [[nodiscard]] const std::string& ctest_name() const { return case_number > 0 ? whole_name : name; }
  [[nodiscard]] std::string id() const {
    return std::to_string(number) + (case_number > 0 ? "." + std::to_string(case_number) : "");
  }
};

struct Deadline {
  Seconds at = 0;      // from the run's start
  Seconds length = 0;  // as it was given

  // Tests are told to stop in time for their fixtures' cleanups, and all is killed in time for the reports.
  [[nodiscard]] Seconds margin() const { return std::min(std::clamp(length / 20, 1.0, 30.0), length / 3); }
  [[nodiscard]] Seconds stop_at() const { return at - margin(); }
  [[nodiscard]] Seconds kill_at() const { return at - margin() / 3; }
};

// ---- Facts ----

struct RunBegan {
  std::string directory;
  std::string cmake_version;  // of the CMake that configured the tree; empty if none did
  int jobs = 1;
  std::vector<ListedTest> tests;
  std::int64_t unix_time = 0;
  std::string site;  // for dashboards, as are the build's name and the subprojects
  std::string build_name;
  std::vector<std::string> subprojects;
  Role role = Role::kTest;  // of all its tests
  std::string job;          // the CI job's id, if there is one
  std::vector<Step> steps;  // of that job, so far
  std::optional<Deadline> deadline;
  std::string configuration;  // that its history is filed under
  std::optional<Shard> shard;
  int machines = 1;  // whose hosts share the host's pool, in a run that is merged from several
  SuiteKind suite_kind = SuiteKind::kCtest;
};

// From a resource spec file. Until there is one, RESOURCE_GROUPS means nothing.
struct ResourcesOffered {
  ResourceSpec spec;
};

struct DeviceFound {
  Device device;
  Bytes limit = 0;  // the most that this run may reserve on it
};

// A back end could not be asked, so the machine may have devices that were not found.
struct DiscoveryFailed {
  std::string message;
};

// These probes load, so they can hold allocations. Until this is told, no test is started by its curve.
struct ProbesFound {
  std::vector<Gauge> probes;
};

// What a driver shows of the memory that no probe counts.
enum class AccountingLevel { kNone, kByProcess, kByTotal };

// How much of a pool is taken by others than this run.
struct PoolSeen {
  PoolId pool = 0;
  Bytes used_outside = 0;  // by any other process, as far as the driver or the kernel tells
  Bytes peers_reserved = 0;
  Bytes peers_used = 0;  // other testberth runs, by the ledger
  AccountingLevel accounting = AccountingLevel::kNone;
  bool is_gone = false;

  bool operator==(const PoolSeen&) const = default;
};

// The attempt's process is running.
struct Launched {
  AttemptId attempt = 0;
  std::string executable;
  std::optional<Seconds> timeout;
  std::string log;  // empty if there is no place for it
};

// The empty file, beside the logs, that is the log of every attempt which printed nothing.
constexpr std::string_view kSilentLog = "no-output.log";

// Whether a log is worth pointing to.
inline bool has_output(std::string_view log) {
  return !log.empty() && !log.ends_with(kSilentLog);
}

struct Sampled {
  AttemptId attempt = 0;
  std::vector<Bytes> used;  // by pool
  bool has_gpu_open = false;
  bool is_unprobed = false;   // a part of its GPU memory can only be watched
  bool may_open_gpu = false;  // it has loaded a library that no probe covers
  bool is_idle = false;       // it neither computes nor prints
  bool has_failed = false;    // by what it has printed, so an eviction could hide a bug
  // By pool, after its use has fallen: until its next Grant there, it asks before it takes more than this. 0: no such
  // promise, so it may be taking all that it has reserved at this very moment.
  std::vector<Bytes> ceilings;
};

// An allocation waits, for the attempt would then use `wanted` in the pool. Until it is answered, the attempt
// allocates nothing else there. It replaces the attempt's earlier request in that pool.
struct Requested {
  AttemptId attempt = 0;
  PoolId pool = 0;
  Bytes used = 0;
  Bytes wanted = 0;
  bool can_never_fit = false;
};

// The process that waited is gone.
struct RequestDropped {
  AttemptId attempt = 0;
  PoolId pool = 0;
};

// How one test did in an attempt.
struct TestResult {
  TestId test = 0;
  Verdict verdict;
  Evidence evidence;
  std::string output_end;  // of a failure, for when its log is cut short or on another machine

  // A test that shared its process with others has only a part of the process's time and log.
  bool is_part = false;
  Seconds seconds = 0;
  size_t log_begin = 0;
  size_t log_end = std::string::npos;
  bool is_by_exit_code = false;  // the program exited with 0, and told either no result for this test or a failure
};

// A worker that has run its test, and waits for another.
struct IdleWorker {
  Seconds startup_seconds = 0;  // that another would take to get as far
  bool is_spent = false;        // it keeps too much, or its GPU context may be broken
};

// The attempt's first process has ended, or its worker is done with it, and its tests are judged.
struct Ended {
  AttemptId attempt = 0;
  std::vector<TestResult> results;  // at least one; a test that has none did not get its turn
  Measurement measurement;
  bool stopped = false;                   // by a Stop, so its verdicts may say nothing about the tests
  std::vector<std::string> left_running;  // names of processes; they keep the lease until BackgroundEnded
  bool memory_lingers = false;            // the driver has not taken its memory back, which keeps the lease too
  bool has_output = false;
  std::vector<std::string> labels;    // from its <CTestLabel> tags
  std::string details;                // from its <CTestDetails> tag
  std::optional<OutputFacts> output;  // none if it was silent and brief
  std::optional<Hang> hang;
  std::optional<ValidationMessages> validation;
  bool is_cache_hit = false;         // a compile that says nothing of what compiling takes
  Bytes log_bytes = 0;               // how long its log is if nothing of it was lost
  std::string probe_trouble;         // how the CUDA probe changed its course, so that it is to run again without
  std::optional<IdleWorker> worker;  // which has the lease until WorkerEnded, or until a Start takes it over
  bool lost_worker = false;          // to an earlier test's teardown, before this test began
  std::vector<std::string> opened;   // the ports and files that it was seen to have; only a trial looks

  [[nodiscard]] bool keeps_lease() const { return memory_lingers || !left_running.empty(); }
  [[nodiscard]] bool has_evidence_of(Cause cause) const {
    return std::ranges::any_of(results, [cause](const TestResult& result) { return result.evidence.cause == cause; });
  }
};

// What an attempt left running has ended too, and its memory is back.
struct BackgroundEnded {
  AttemptId attempt = 0;
  Measurement measurement;  // of the attempt with all that it left running
};

// The worker that an attempt left idle has ended, and its memory is back.
struct WorkerEnded {
  AttemptId attempt = 0;
};

// A worker failed to tear down the fixtures that this attempt's test was its last to use. As in pytest, that fails the
// test after all.
struct TeardownFailed {
  AttemptId attempt = 0;
  std::string reason;
  std::string output;
  std::string log;  // that has the output; empty if there is no place for it
};

// The first interrupt stops the tests and lets fixtures be cleaned up. The second stops the cleanups too.
struct Interrupted {
  int signal = 0;  // 0 for --stop-time and --deadline
};

// The answer to a Check.
struct Checked {
  DeviceId device = 0;
  bool works = false;
};

// Time has passed. The journal has one only after a second of silence, to tell how long a killed run lasted.
struct Tick {
  int most_running = std::numeric_limits<int>::max();  // by make's jobserver and --test-load
};

struct RunEnded {};

// ---- Actions ----

struct Start {  // NOLINT(clang-analyzer-optin.performance.Padding): it is grouped by topic
  AttemptId attempt = 0;
  std::vector<TestId> tests;        // that its process is to run: one, or a batch of cases of one program
  std::vector<Bytes> reserved;      // by pool
  bool alone = false;               // no other test of the run is beside it
  bool is_whole = false;            // a split program runs with no filter, for all its cases that are left
  bool with_barriers = false;       // the probe puts a barrier after each dispatch and transfer
  std::string machine;              // where it ran, in a merged run
  std::optional<AttemptId> worker;  // whose idle worker it takes over, with its lease

  std::vector<DeviceId> gpus;    // that it is given, in the order that it sees them
  bool sees_all = false;         // the other GPUs are not hidden, since it chooses for itself
  bool gets_all = false;         // it is given every GPU that suits it
  bool could_have_more = false;  // a rerun could be given more GPUs
  bool has_gpus_alone = false;   // no other test may open them, while it shares the rest of the machine
  bool is_new = false;           // what it takes of a GPU is not known
  Bytes offered = 0;             // the size that it is told to keep to; 0: none
  Bytes room = 0;                // what its first GPU would have free with no other test there
  Bytes driver_share = 0;        // as it was measured before; 0: it was not
  bool gives_back = false;       // GPU memory that it frees may go to others, so its probe is to set ceilings
  Bytes curve_peak = 0;          // that it will ask for on its first GPU, as it goes by its curve; 0: it does not

  std::optional<std::vector<ResourceGroup>> resources;  // the ids that it is given, if there is a spec

  // Each of these keeps it from being run.
  bool lacks_resources = false;  // the spec could never hold its groups
  std::vector<TestId> failed_setups;
  std::string unmet;  // the requirement that no device meets
};

// Sets the attempt's reservation, and lets its waiting allocations try again.
struct Grant {
  AttemptId attempt = 0;
  PoolId pool = 0;
  Bytes reserved = 0;
  bool let_through = false;  // the request goes to the driver even if the reservation does not cover it
  Bytes held_outside = 0;    // what others held and did not free in time, if that is why it goes through
  std::string holders;       // the other runs among them
};

// The request waits. Meanwhile the attempt keeps only `reserved`.
struct Hold {
  AttemptId attempt = 0;
  PoolId pool = 0;
  Bytes reserved = 0;
  Bytes wanted = 0;
};

// Lowers a reservation that was a guess, or that its test is done with.
struct Shrink {
  AttemptId attempt = 0;
  PoolId pool = 0;
  Bytes reserved = 0;
};

enum class StopReason { kEvicted, kInterrupted, kBackgroundHoldsGpu, kBackgroundUnneeded, kWorkerDismissed, kOther };

struct Stop {
  AttemptId attempt = 0;
  StopReason reason = StopReason::kEvicted;
};

struct TestRuling {
  TestId test = 0;
  Fate fate = Fate::kStands;
  Grounds grounds;
  std::optional<AttemptId> decided_by;  // an earlier attempt whose verdict counts in place of this one's

  bool operator==(const TestRuling&) const = default;
};

// Says for each result of an attempt whether it stands, or the test runs again.
struct Settle {
  AttemptId attempt = 0;
  std::vector<TestRuling> rulings;
  std::vector<std::string> peer_neighbours;  // the tests of other runs that ran beside it
};

// The test is next, and other runs are in its way.
struct Wait {
  TestId test = 0;
  std::string behind;
};

// A test lost the device. Nothing starts there until it is found to work.
struct Check {
  DeviceId device = 0;
};

// A lost device has not come back, and is given to no more tests.
struct Retire {
  DeviceId device = 0;
};

constexpr auto names_of(StopReason /*type*/) {
  return std::to_array<std::string_view>(
      {"evicted", "interrupted", "leftovers-hold-gpu", "leftovers-unneeded", "worker-dismissed", "other"});
}
constexpr auto names_of(AccountingLevel /*type*/) {
  return std::to_array<std::string_view>({"none", "by-process", "by-total"});
}

using Action = std::variant<Start, Grant, Hold, Shrink, Stop, Settle, Wait, Check, Retire>;

using Event = std::variant<RunBegan, DeviceFound, PoolSeen, Launched, Sampled, Requested, RequestDropped, Ended,
                           BackgroundEnded, Interrupted, Tick, RunEnded, Start, Grant, Hold, Shrink, Stop, Settle,
                           ResourcesOffered, DiscoveryFailed, Wait, Check, Checked, Retire, BudgetsChecked, ProbesFound,
                           WorkerEnded, TeardownFailed, Bottleneck, Inquiry>;

inline Event as_event(const Action& action) {
  return std::visit([](const auto& chosen) { return Event(chosen); }, action);
}

// The entry for `pool` in a list by pool, which may be older than the pool.
inline Bytes in_pool(const std::vector<Bytes>& by_pool, PoolId pool) {
  return pool < by_pool.size() ? by_pool[pool] : 0;
}

inline void set_in_pool(std::vector<Bytes>& by_pool, PoolId pool, Bytes bytes) {
  if (by_pool.size() <= pool) by_pool.resize(pool + 1);
  by_pool[pool] = bytes;
}

}  // namespace testberth
