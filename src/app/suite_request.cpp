#include "app/suite_request.h"

#include "app/explain_command.h"
#include "app/places.h"
#include "attempt/test_environment.h"

namespace testberth::app {

Result<run::Request> request_for(const Options& options, const suite::Workspace& workspace, const Share& share,
                                 history::History& history) {
  if (options.limits.validates && !attempt::has_validation_layer(options.environment))
    return fail("--validate needs Khronos' validation layer; in Debian it is vulkan-validationlayers");
  TRY_LET(rules, read_rules(options));
  return run::Request{.workspace = workspace,
                      .tests = share.suite.tests,
                      .limits = options.limits,
                      .environment = share.suite.environment,
                      .history = history,
                      .resources = share.suite.resources,
                      .orders_by_cost_only = options.random_seed.has_value(),
                      .state_folder = state_folder(options.environment),
                      .membership = membership_of(options.environment, workspace.directory, Role::kTest),
                      .journal_copy = options.reports.journal,
                      .rules = std::move(rules),
                      .shard = share.shard};
}

}  // namespace testberth::app
