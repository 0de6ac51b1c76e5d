#include "plan/batches.h"

#include <algorithm>
#include <span>

namespace testberth::plan {
namespace {

std::span<Job> program_of(State& state, TestId one_case) {
  const int number = state.jobs[one_case].test->number;
  TestId first = one_case;
  TestId end = one_case;
  while (first > 0 && state.jobs[first - 1].test->number == number) --first;
  while (end < state.jobs.size() && state.jobs[end].test->number == number) ++end;
  return std::span(state.jobs).subspan(first, end - first);
}

const Habits& habits_in(const State& state, const Job& job) {
  static const Habits kNone;
  const Profile* profile = profile_for(job.profiles, state.devices);
  return profile == nullptr ? kNone : profile->habits;
}

// A batch is given what its first case needs.
bool needs_more_than(const State& state, const Job& job, const Job& first) {
  const auto wants_all = [&](const Job& one) { return one.gets_all || habits_in(state, one).needs_all; };
  const auto wants_room = [&](const Job& one) { return one.wants_room || habits_in(state, one).is_doubtful; };
  const auto wants_quiet = [&](const Job& one) { return one.alone || habits_in(state, one).needs_quiet; };
  return (wants_quiet(job) && !wants_quiet(first)) || (wants_all(job) && !wants_all(first)) ||
         (wants_room(job) && !wants_room(first));
}

}  // namespace

std::vector<TestId> take_companions(State& state, TestId first) {
  const Job& leader = state.jobs[first];
  const Test& test = *leader.test;
  if (test.gtest_case.number == 0 || test.disabled) return {};
  const bool is_whole = leader.runs_whole;
  TestId id = first + 1;
  if (is_whole) {
    const std::span<Job> program = program_of(state, first);
    id = static_cast<TestId>(program.data() - state.jobs.data());
    for (Job& job : program) job.runs_whole = false;
  }
  std::vector<TestId> companions;
  for (; id < state.jobs.size() && state.jobs[id].test->number == test.number; ++id) {
    if (!is_whole && companions.size() + 1 >= test.gtest_case.batch_size) break;
    Job& job = state.jobs[id];
    if (job.test->disabled || (!is_whole && needs_more_than(state, job, leader))) continue;
    if (state.queue.erase({job.rank, id}) == 0) continue;
    job.age = job.age.value_or(state.next_attempt);
    companions.push_back(id);
  }
  return companions;
}

void run_whole(State& state, TestId one_case) {
  for (Job& job : program_of(state, one_case)) job.runs_whole = !job.test->disabled;
}

void keep_troubled_programs_whole(State& state) {
  for (TestId id = 0; id < state.jobs.size(); ++id) {
    const Job& job = state.jobs[id];
    if (job.test->gtest_case.number > 0 && !job.runs_whole && habits_in(state, job).needs_whole) run_whole(state, id);
  }
}

bool waits_for_batches(const State& state, TestId test) {
  const Job& job = state.jobs[test];
  return job.runs_whole && std::ranges::any_of(state.leases, [&](const auto& entry) {
           return !entry.second.leftovers && state.test_of(entry.second).number == job.test->number;
         });
}

}  // namespace testberth::plan
