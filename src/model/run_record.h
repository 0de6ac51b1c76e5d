#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/event.h"

namespace testberth {

struct AttemptRecord {
  struct Point {
    Seconds time = 0;  // from the run's start, like a hold's
    Bytes host = 0;
    Bytes gpu = 0;  // on its fullest
  };
  struct Pause {
    Seconds begin = 0;
    Seconds end = kNever;
  };

  TestId test = 0;
  Seconds start = 0;
  bool alone = false;
  bool has_gpus_alone = false;
  bool launched = false;
  std::string executable;
  std::string log;
  size_t log_begin = 0;
  size_t log_end = std::string::npos;
  std::vector<TestId> companions;
  std::vector<DeviceId> gpus;  // that it was given
  bool sees_all = false;
  bool gets_all = false;
  Bytes offered = 0;
  bool with_barriers = false;
  std::string machine;
  std::vector<AttemptId> neighbours;         // every attempt whose processes ran at the same time
  std::vector<std::string> peer_neighbours;  // and those of other jobs
  std::vector<Bytes> first_reserved;         // by pool, like the next two
  std::vector<Bytes> reserved;
  std::vector<Bytes> used;
  std::map<PoolId, Bytes> held_for;  // what it now waits to have, by pool
  Bytes held_outside = 0;            // memory outside the run that it waited for in vain
  std::string outside_holders;
  std::vector<Point> curve;
  std::vector<Pause> holds;
  std::optional<StopReason> stop;
  std::optional<Ended> end;   // without its cases, which their tests have
  std::vector<TestId> cases;  // of a batch: those that have a result
  std::optional<Fate> fate;
  Grounds grounds;

  [[nodiscard]] bool is_void() const { return fate && testberth::is_void(*fate); }
};

// One case's part of a batch.
struct CaseRecord {
  CaseResult result;
  std::optional<Fate> fate;
  Grounds grounds;
};

struct TestRecord {
  ListedTest listed;
  std::vector<AttemptId> attempts;
  bool decided = false;
  std::optional<AttemptId> decided_by;    // if not by its last attempt
  std::map<AttemptId, CaseRecord> parts;  // of those of its attempts that were batches

  // The attempt that decides it, or its latest. It must have one.
  [[nodiscard]] AttemptId decisive() const { return decided_by.value_or(attempts.back()); }

  // Null unless a batch has decided it.
  [[nodiscard]] const CaseResult* own_result() const {
    const auto part = decided ? parts.find(attempts.back()) : parts.end();
    return part == parts.end() ? nullptr : &part->second.result;
  }
};

struct DeviceRecord {
  Device device;
  Bytes limit = 0;
  PoolSeen outside;
  std::optional<Seconds> lost_at;  // first
  bool is_retired = false;
};

// The state of a run, as its events so far give it.
struct RunRecord {
  RunBegan began;  // without its tests
  std::vector<TestRecord> tests;
  std::vector<DeviceRecord> devices;
  std::vector<AttemptRecord> attempts;
  std::vector<Compile> compiles;  // of the build before it; they are in journals of their own
  std::set<AttemptId> leases;     // attempts that run, or whose leftovers do
  BudgetsChecked budgets;
  size_t decided = 0;
  Seconds seconds = 0;
  int interrupt_signal = 0;
  bool interrupted = false;
  bool ended = false;
  bool job_was_cut = false;  // in a step after the run

  // Throws std::out_of_range if the event names a test, attempt or device that no earlier event brought in.
  void apply(Seconds time, const Event& event);

  [[nodiscard]] bool complete() const { return ended && decided == tests.size() && !interrupted; }
  [[nodiscard]] bool failed() const;
  [[nodiscard]] const std::string& name_of(const AttemptRecord& attempt) const {
    return tests[attempt.test].listed.name;
  }

  [[nodiscard]] std::vector<Device> all_devices() const;

  // The GPUs that reports name. A software device is one only if a test used it, or if there is no other.
  [[nodiscard]] std::vector<const Device*> gpus() const;

  // The tests that ran beside it, each once.
  [[nodiscard]] std::set<TestId> neighbours_of(const AttemptRecord& attempt) const;

  // The test's verdict. One that the run left undecided counts as interrupted.
  [[nodiscard]] Verdict verdict_of(const TestRecord& test) const;

  // The tests that an attempt has a result for.
  [[nodiscard]] std::vector<TestId> tests_of(AttemptId attempt) const;

  // The attempt as it concerns one test: for a case of a batch, with its own verdict, evidence, fate, time and
  // part of the log.
  [[nodiscard]] AttemptRecord attempt_for(const TestRecord& test, AttemptId id) const;

  [[nodiscard]] std::optional<Fate> fate_of(const TestRecord& test, AttemptId id) const;
  [[nodiscard]] const Grounds& grounds_of(const TestRecord& test, AttemptId id) const;
  [[nodiscard]] Seconds seconds_of(const TestRecord& test) const {
    const CaseResult* result = test.own_result();
    return result != nullptr ? result->seconds : measurement_of(test).seconds;
  }

  [[nodiscard]] size_t failed_repeats_of(const TestRecord& test) const;

  // None if it has not passed before.
  [[nodiscard]] std::optional<Seconds> usual_seconds_of(const TestRecord& test) const;

  // What the test's decisive attempt took; empty if none has ended.
  [[nodiscard]] const Measurement& measurement_of(const TestRecord& test) const;
};

}  // namespace testberth
