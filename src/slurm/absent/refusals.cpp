// The whole of this room on a system that has no Slurm.
#include "slurm/allocation.h"
#include "slurm/commands.h"
#include "slurm/submitter.h"
#include "slurm/worker.h"

namespace testberth::slurm {
namespace {

tl::unexpected<Error> refusal() {
  return fail("Slurm is not available on {}", platform::kConventions.system);
}

}  // namespace

std::optional<Allocation> read_allocation(const Environment& /*environment*/, const AskSlurm& /*ask*/,
                                          std::int64_t /*unix_time*/) {
  return std::nullopt;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): as it is declared
Result<std::string> ask_slurm(const std::vector<std::string>& /*command*/, Environment /*environment*/,
                              Seconds /*timeout*/) {
  return refusal();
}

// A settings file that is shared with Linux may have some. Only --slurm itself is refused.
Result<> check_sbatch_options(const std::vector<std::string>& /*options*/) {
  return {};
}

std::optional<std::string> cpu_option(int /*jobs*/, const std::vector<std::string>& /*options*/,
                                      const Environment& /*environment*/) {
  return std::nullopt;
}

Result<std::map<history::TestKey, std::vector<Profile>>> profiles_from_submitter(
    const std::filesystem::path& /*folder*/) {
  return refusal();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): as it is declared
Result<> work(const std::filesystem::path& /*folder*/, run::Request /*request*/, std::vector<Test>& /*tests*/,
              Seconds /*silence*/) {
  return refusal();
}

Result<RunRecord> run_on_slurm(const run::Request& /*request*/, const Submission& /*submission*/,
                               const ConsoleSink& /*sink*/) {
  return refusal();
}

}  // namespace testberth::slurm
