#include "platform/this_process.h"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "base/signals.h"
#include "platform/files.h"
#include "platform/shared_library.h"
#include "platform/windows/console_events.h"
#include "platform/windows/registry.h"
#include "platform/windows/spawn.h"

namespace testberth::platform {

// Tests inherit this, so that a crash or a missing DLL ends them instead of waiting for a click.
void prepare_process() {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
}

// The names by which cmd.exe keeps each drive's folder begin with '='.
Environment own_environment() {
  Environment environment;
  wchar_t* block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; *entry != L'\0'; entry += std::wstring_view(entry).size() + 1) {
    const std::string assignment = narrow(entry);
    const size_t equals = assignment.find('=', 1);
    if (equals != std::string::npos) environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  FreeEnvironmentStringsW(block);
  return environment;
}

ProcessId own_process_id() {
  return GetCurrentProcessId();
}

std::string own_user_id() {
  std::array<wchar_t, 257> name{};
  auto size = static_cast<DWORD>(name.size());
  GetUserNameW(name.data(), &size);
  return narrow(name.data());
}

Result<std::filesystem::path> own_program() {
  const std::string file = SharedLibrary::file_with(GetModuleHandleW(nullptr));
  if (file.empty()) return fail("cannot find testberth's own files: {}", last_error().message());
  return destination_of(file).path;
}

// Those of our processor group, which has 64 at most.
std::vector<size_t> usable_cpus() {
  DWORD_PTR ours = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &ours, &all);
  std::vector<size_t> cpus;
  for (size_t cpu = 0; ours != 0; ++cpu, ours >>= 1U) {
    if ((ours & 1U) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

// Windows keeps no such average, so this is how many CPUs were busy since the last call.
std::optional<double> load_average() {
  static std::pair<Seconds, Seconds> before;
  FILETIME idle{};
  FILETIME kernel{};  // with the idle time
  FILETIME user{};
  if (GetSystemTimes(&idle, &kernel, &user) == 0) return std::nullopt;
  const auto [idle_then, all_then] = std::exchange(before, {seconds_in(idle), seconds_in(kernel) + seconds_in(user)});
  if (all_then == 0 || before.second <= all_then) return std::nullopt;
  return (1 - (before.first - idle_then) / (before.second - all_then)) * std::thread::hardware_concurrency();
}

// The documented calls tell a program the version that its manifest asks for.
std::string system_name() {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  if (const auto library = SharedLibrary::find_loaded("ntdll.dll"))
    library->function<LONG(WINAPI*)(OSVERSIONINFOW*)>("RtlGetVersion")(&version);
  return fmt::format("Windows {}.{}.{} {}", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber,
                     value_of(own_environment(), "PROCESSOR_ARCHITECTURE"));
}

std::string boot_id() {
  const auto boots = registry_number(
      HKEY_LOCAL_MACHINE, R"(SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters)",
      "BootId");
  return boots ? std::to_string(*boots) : "";
}

bool is_in_pid_namespace(const std::filesystem::path& /*root*/) {
  return false;
}

// No process can be replaced here, so this one waits for the command and ends as that did.
std::error_code become(const std::vector<std::string>& command) {
  const Environment environment = own_environment();
  Command same{.arguments = command, .environment = assignments_of(environment), .stays_in_our_group = true};
  same.arguments.front() = find_program(command.front(), value_of(environment, "PATH")).value_or(command.front());
  const auto child =
      spawn(same, {GetStdHandle(STD_INPUT_HANDLE), handle_of(Stream::kOutput), handle_of(Stream::kErrors)});
  if (!child) return child.error();
  listen_to_console(nullptr);
  is_signalled(child->process, INFINITE);
  ExitProcess(exit_code_of(*child));
}

void die_of_signals_again() {
  stop_listening_to_console();
}

// Only Ctrl-C has an exit code of its own. After any other, the caller's stands.
void die_of(int signal) {
  if (signal == kInterruptSignal) ExitProcess(STATUS_CONTROL_C_EXIT);
}

}  // namespace testberth::platform
