#include "platform/windows/spawn.h"

#include <algorithm>
#include <array>

#include "platform/this_process.h"
#include "platform/windows/command_line.h"

namespace testberth::platform {
namespace {

// PROC_THREAD_ATTRIBUTE_JOB_LIST, which mingw's headers lack.
constexpr DWORD_PTR kJobListAttribute = 13 | PROC_THREAD_ATTRIBUTE_INPUT;

class Attributes {
 public:
  Attributes() {
    constexpr DWORD kMost = 2;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, kMost, 0, &size);
    memory_.resize(size);
    InitializeProcThreadAttributeList(list(), kMost, 0, &size);
  }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  ~Attributes() { DeleteProcThreadAttributeList(list()); }

  LPPROC_THREAD_ATTRIBUTE_LIST list() { return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory_.data()); }

  // `handles` must outlive this.
  bool add(DWORD_PTR attribute, std::vector<HANDLE>& handles) {
    return handles.empty() || UpdateProcThreadAttribute(list(), 0, attribute, handles.data(),
                                                        handles.size() * sizeof(HANDLE), nullptr, nullptr) != 0;
  }

 private:
  std::vector<char> memory_;
};

Descriptor stream_to_inherit(HANDLE given) {
  if (Descriptor copy = duplicate(given, true)) return copy;
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  return own(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, kShareAll, &inheritable, OPEN_EXISTING, 0, nullptr));
}

std::wstring environment_block(const std::vector<std::string>& assignments) {
  std::wstring block;
  for (const std::string& assignment : assignments) block += widen(assignment) + L'\0';
  return block + L'\0';
}

}  // namespace

tl::expected<Child, std::error_code> spawn(const Command& command, SpawnOptions options) {
  const std::array streams{stream_to_inherit(options.input), stream_to_inherit(options.output),
                           stream_to_inherit(options.errors)};
  std::vector<HANDLE> inherited{handle_of(streams[0]), handle_of(streams[1]), handle_of(streams[2])};
  Attributes attributes;
  STARTUPINFOEXW startup{.StartupInfo = {.cb = sizeof startup,
                                         .dwFlags = STARTF_USESTDHANDLES,
                                         .hStdInput = inherited[0],
                                         .hStdOutput = inherited[1],
                                         .hStdError = inherited[2]},
                         .lpAttributeList = attributes.list()};
  // Ctrl-C does not reach a group of its own.
  const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT |
                      (options.is_suspended ? CREATE_SUSPENDED : 0) |
                      (command.stays_in_our_group ? 0 : CREATE_NEW_PROCESS_GROUP);
  const std::filesystem::path program = std::filesystem::path(command.arguments.front()).make_preferred();
  const std::filesystem::path folder = std::filesystem::path(command.directory).make_preferred();
  std::wstring line = widen(command_line_of(command.arguments));
  std::wstring variables = environment_block(command.environment);
  PROCESS_INFORMATION started{};
  if (!attributes.add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited) ||
      !attributes.add(kJobListAttribute, options.jobs) ||
      CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, variables.data(),
                     folder.empty() ? nullptr : folder.c_str(), &startup.StartupInfo, &started) == 0)
    return tl::unexpected(last_error());
  return Child{started.dwProcessId, own(started.hProcess), own(started.hThread)};
}

Result<Child> spawn_helper(Command command, SpawnOptions options) {
  std::string& program = command.arguments.front();
  program = find_program(program, value_of(own_environment(), "PATH")).value_or(program);
  auto child = spawn(command, std::move(options));
  if (!child) return fail("cannot start {}: {}", program, child.error().message());
  return std::move(*child);
}

Command with_own_pdb_server(Command command) {
  constexpr std::string_view kVariable = "_MSPDBSRV_ENDPOINT_";
  const auto name_in = [](std::string_view assignment) { return assignment.substr(0, assignment.find('=', 1)); };
  std::vector<std::string>& assignments = command.environment;
  std::erase_if(assignments, [&](const std::string& one) { return is_same_variable(name_in(one), kVariable); });
  assignments.insert(std::ranges::lower_bound(assignments, kVariable, VariableOrder(), name_in),
                     fmt::format("{}=testberth-{:016x}", kVariable, random_number()));
  return command;
}

DWORD exit_code_of(const Child& child) {
  DWORD code = 1;
  GetExitCodeProcess(handle_of(child.process), &code);
  return code;
}

}  // namespace testberth::platform
