// Where tests come from. Each kind of suite implements this in a folder beside it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_record.h"
#include "platform/clock.h"
#include "platform/environment.h"
#include "report/kept_output.h"
#include "suite/selection.h"
#include "suite/settings.h"
#include "suite/workspace.h"

namespace testberth::sources {

enum class Purpose {
  kListing,  // only the tests themselves matter
  kRun,
  kWorker,  // for a part of a run that another process leads
};

struct Query {
  suite::Filters filters;
  const suite::Settings& settings;
  suite::Expect expect;           // what a test is known to need, for filters and settings that ask
  Environment environment;        // for the programs that are asked for tests
  Environment inherited;          // what the tests get of that
  platform::Countdown time_left;  // for those programs in all
  Purpose purpose = Purpose::kListing;
};

struct Suite {
  std::vector<Test> tests;  // by number, with their dependencies resolved
  Environment environment;  // that every test starts from
  std::optional<ResourceSpec> resources;
  report::OutputLimits output_limits;  // for JUnit
  bool stops_on_failure = false;       // by its own options
  std::vector<std::string> warnings;   // of what is likely a mistake, though the suite's own runner would run it
};

class TestSource {
 public:
  virtual ~TestSource() = default;

  [[nodiscard]] virtual const suite::Workspace& workspace() const = 0;

  // The tests that the query selects, with the settings applied.
  virtual Result<Suite> list(const Query& query) = 0;

  // The rest is what the suite's own runner does around a run, in this order.
  virtual Result<> before_tests(const Suite& suite, const platform::Countdown& time_left) = 0;
  virtual void note_decided(const TestRecord& test) = 0;
  virtual Result<> write_results(const Suite& suite, const RunRecord& run) = 0;
  virtual Result<> after_tests(const Suite& suite, const platform::Countdown& time_left) = 0;
};

}  // namespace testberth::sources
