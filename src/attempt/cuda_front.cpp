#include "attempt/cuda_front.h"

#include "base/paths.h"
#include "base/text.h"
#include "devices/driver_helper.h"
#include "platform/capture.h"
#include "probes/cuda/api.h"

namespace testberth::attempt {
namespace {

constexpr const char* kLibraryPath = "LD_LIBRARY_PATH";

std::vector<std::string> library_folders(const Environment& environment) {
  const std::string path = value_of(environment, kLibraryPath);
  const std::vector<std::string_view> folders = path.empty() ? std::vector<std::string_view>() : split(path, ':');
  return {folders.begin(), folders.end()};
}

bool has_file(const std::filesystem::path& folder, const char* name) {
  std::error_code ignored;
  return folder.is_absolute() && std::filesystem::exists(folder / name, ignored);
}

bool has_cuda(const std::string& folder) {
  return has_file(folder, probe::cuda::kDriverName);
}

Result<devices::CudaDriver> ask_loader(const std::string& survey, const Environment& environment,
                                       CudaFront::Trial trial) {
  const char* task = trial == CudaFront::Trial::kStart ? devices::kStartCudaDriver : devices::kFindCudaDriver;
  TRY_LET(told, platform::run_and_capture({{survey, task}, assignments_of(environment)},
                                          devices::DriverHelper::kFirstPatience));
  // A driver may print a banner of its own.
  auto driver = devices::decode_cuda_driver(told.output.substr(told.output.rfind('\n') + 1));
  if (!driver) return fail("the CUDA driver crashed or hung when it was loaded");
  return std::move(*driver);
}

}  // namespace

Result<std::optional<CudaFront>> CudaFront::set_up(const ProbeFiles& probe, const std::string& survey,
                                                   Environment environment, Trial trial) {
  take_out(environment);
  environment.erase("TESTBERTH_NO_CUDA_PROBE");
  environment[probe::kTokenVariable] = "";
  TRY_LET(bare, ask_loader(survey, environment, trial));
  if (bare.path.empty()) return std::nullopt;
  if (bare.is_fronted) return fail("{} is behind another copy of the probe already", bare.path);
  if (!bare.problem.empty()) return fail("{}", bare.problem);

  TRY_LET(folder, platform::ScratchFolder::create(environment));
  if (path_text(folder.path()).find_first_of(":;$") != std::string::npos)
    return fail("{} cannot be put on {}; set TMPDIR to a plainer folder", path_text(folder.path()), kLibraryPath);
  CudaFront front(std::move(folder), bare.path, std::ranges::any_of(library_folders(environment), has_cuda));
  TRY(front.make_links(probe, bare));
  front.put_in(environment);
  TRY_LET(fronted, ask_loader(survey, environment, trial));
  if (!fronted.problem.empty()) return fail("{}", fronted.problem);
  if (!fronted.is_fronted) return fail("the loader takes {} before the probe", fronted.path);
  if (fronted.start != bare.start) return fail("with the probe {}, and without it {}", fronted.start, bare.start);
  return front;
}

Result<> CudaFront::make_links(const ProbeFiles& probe, const devices::CudaDriver& driver) const {
  const std::filesystem::path library = probe.library;
  const std::string front = fmt::format("{}/libtestberth_cuda{}.so", probe.data_folder, driver.level);
  std::map<std::string, std::string> links{{probe::cuda::kDriverName, front},
                                           {probe::cuda::kDriverLink, driver.path},
                                           {library.filename().string(), probe.library}};
  if (driver.has_bare_name) links["libcuda.so"] = front;
  for (const auto& [name, target] : links) {
    std::error_code error;
    std::filesystem::create_symlink(target, folder_.path() / name, error);
    if (error) return fail("cannot make a link in {}: {}", path_text(folder_.path()), error.message());
  }
  // A test may go on as another user.
  std::error_code ignored;
  std::filesystem::permissions(folder_.path(), std::filesystem::perms::group_exec | std::filesystem::perms::others_exec,
                               std::filesystem::perm_options::add, ignored);
  return {};
}

void CudaFront::take_out(Environment& environment) {
  std::vector<std::string> folders = library_folders(environment);
  if (std::erase_if(folders, [](const std::string& folder) { return has_file(folder, probe::cuda::kDriverLink); }) > 0)
    environment[kLibraryPath] = join(folders, ":");
}

// The folder goes just where the driver would be found, so that whatever comes before the driver still does.
bool CudaFront::put_in(Environment& environment) const {
  if (!value_of(environment, "TESTBERTH_NO_CUDA_PROBE").empty()) return false;
  std::vector<std::string> folders = library_folders(environment);
  const auto first = std::ranges::find_if(folders, has_cuda);
  std::error_code ignored;
  const bool leads_to_driver =
      first == folders.end()
          ? !is_on_library_path_
          : std::filesystem::equivalent(std::filesystem::path(*first) / probe::cuda::kDriverName, driver_, ignored);
  if (!leads_to_driver) return false;
  // Triton links its modules against the first libcuda.so.1 on the path, and they would keep no tie to the driver.
  if (first != folders.end()) environment.try_emplace("TRITON_LIBCUDA_PATH", *first);
  folders.insert(first, path_text(folder_.path()));
  environment[kLibraryPath] = join(folders, ":");
  return true;
}

}  // namespace testberth::attempt
