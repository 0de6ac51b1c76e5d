#pragma once

#include "model/run_record.h"
#include "platform/jobserver.h"
#include "platform/system.h"
#include "report/console.h"
#include "run/installation.h"
#include "run/machine.h"
#include "run/request.h"

namespace testberth::run {

// Runs the tests to their end, or until a signal. It fails only if no test could be started at all. Afterwards
// the process outlasts further signals, so that it can write its reports.
Result<RunRecord> run_tests(Request request, report::Console& console);

// All that a run gets from outside.
struct Surroundings {
  platform::System& system;
  Installation installation;
  std::function<std::unique_ptr<Machine>(Machine::Links)> make_machine;
  std::optional<platform::Jobserver> jobserver;
};

// run_tests(), in surroundings that the caller chooses.
RunRecord run_tests_in(Surroundings surroundings, const Request& request, report::Console& console);

}  // namespace testberth::run
