#include "platform/windows/members.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "platform/shared_library.h"

// After windows.h.
#include <psapi.h>

namespace testberth::platform {
namespace {

// The first compiler that needs one starts it, and all others then use it: for their PDB files, and for telemetry.
bool is_compilers_server(const std::string& name) {
  return to_lower(name) == "mspdbsrv.exe" || to_lower(name) == "vctip.exe";
}

// By then a process has a name, and its parent has put it into any job of its own, which ours would have prevented.
constexpr Seconds kSettlingTime = 0.5;

// Windows documents no way to stop a whole process, and has had these two since XP.
void call_ntdll(const char* name, const Descriptor& process) {
  if (const auto library = SharedLibrary::find_loaded("ntdll.dll"))
    library->function<LONG(WINAPI*)(HANDLE)>(name)(handle_of(process));
}

std::string program_of(const Descriptor& process) {
  std::array<wchar_t, 1024> path{};
  auto size = static_cast<DWORD>(path.size());
  QueryFullProcessImageNameW(handle_of(process), 0, path.data(), &size);
  const std::wstring_view whole = path.data();
  return narrow(whole.substr(whole.rfind(L'\\') + 1));
}

std::string libraries_of(const Descriptor& process) {
  std::array<HMODULE, 1024> modules{};
  DWORD size = 0;
  if (EnumProcessModulesEx(handle_of(process), modules.data(), sizeof modules, &size, LIST_MODULES_ALL) == 0) return "";
  std::string text;
  for (size_t i = 0; i < std::min<size_t>(size / sizeof(HMODULE), modules.size()); ++i) {
    std::array<wchar_t, MAX_PATH> name{};
    GetModuleBaseNameW(handle_of(process), modules[i], name.data(), MAX_PATH);
    text += "/" + to_lower(narrow(name.data())) + "\n";
  }
  return text;
}

}  // namespace

Result<Members> Members::create(bool leaves_daemons) {
  constexpr DWORD kKills = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  TRY_LET(outer, Job::create(leaves_daemons ? 0 : kKills));
  TRY_LET(inner, Job::create(JOB_OBJECT_LIMIT_BREAKAWAY_OK |
                             (leaves_daemons ? kKills | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK : 0)));
  return Members(std::move(outer), std::move(inner), leaves_daemons);
}

bool Members::look() {
  // The dead go first. One that dies after this may have started another, which the list then has.
  std::erase_if(living_, [](const auto& member) { return is_signalled(member.second.process); });
  bool has_new = false;
  for (const DWORD id : outer_.process_ids()) {
    if (!living_.contains(id) && !servers_.contains(id)) has_new |= add(id);
  }
  for (auto member = living_.begin(); member != living_.end();) member = identify(member);
  return has_new;
}

bool Members::add(DWORD id) {
  constexpr DWORD kLeast = SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION;
  constexpr DWORD kWanted = kLeast | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_TERMINATE |
                            PROCESS_SET_QUOTA | PROCESS_SUSPEND_RESUME;
  Descriptor process = own(OpenProcess(kWanted, FALSE, id));
  if (!process) process = own(OpenProcess(kLeast, FALSE, id));  // a sandbox's, or another user's
  if (!process || is_signalled(process) || !outer_.has(handle_of(process))) return false;
  living_[id].process = std::move(process);
  return true;
}

// Returns the next one.
Members::Living::iterator Members::identify(Living::iterator one) {
  Member& member = one->second;
  const bool has_settled = member.age.seconds() > kSettlingTime;
  if (member.name.empty()) member.name = program_of(member.process);
  if (member.name.empty() && has_settled) member.name = "a process";
  if (is_compilers_server(member.name)) {
    servers_[one->first] = std::move(member.process);
    return living_.erase(one);
  }
  if (has_settled) bind_to_us(member);
  return ++one;
}

void Members::bind_to_us(Member& member) const {
  if (leaves_daemons_ && !std::exchange(member.is_bound, true))
    AssignProcessToJobObject(inner_.handle(), handle_of(member.process));
}

std::vector<ProcessId> Members::ids() const {
  std::vector<ProcessId> ids;
  ids.reserve(living_.size());
  for (const auto& [id, member] : living_) ids.push_back(id);
  return ids;
}

std::vector<std::string> Members::names() const {
  std::vector<std::string> names;
  names.reserve(living_.size());
  for (const auto& [id, member] : living_) names.push_back(member.name);
  return names;
}

std::vector<std::string> Members::loaded_files() const {
  std::vector<std::string> files;
  files.reserve(living_.size());
  for (const auto& [id, member] : living_) files.push_back(libraries_of(member.process));
  return files;
}

Bytes Members::measure() {
  Bytes total = 0;
  for (const auto& [id, member] : living_) {
    PROCESS_MEMORY_COUNTERS_EX sizes{};
    GetProcessMemoryInfo(handle_of(member.process), reinterpret_cast<PROCESS_MEMORY_COUNTERS*>(&sizes), sizeof sizes);
    total += static_cast<Bytes>(std::max(sizes.PrivateUsage, sizes.WorkingSetSize));
    largest_working_set_ = std::max(largest_working_set_, static_cast<Bytes>(sizes.PeakWorkingSetSize));
  }
  return total;
}

// A server's memory is for other compiles too, and the outer job's figure would have it.
Bytes Members::peak() const {
  return std::max(largest_working_set_, (servers_.empty() ? outer_ : inner_).totals().peak_commit);
}

void Members::kill() {
  look();
  TerminateJobObject((leaves_daemons_ ? inner_ : outer_).handle(), kKilledCode);
  for (const auto& [id, member] : living_) {
    if (!member.name.empty()) TerminateProcess(handle_of(member.process), kKilledCode);
  }
}

void Members::suspend() {
  look();
  do {
    for (auto& [id, member] : living_) {
      if (member.name.empty() || std::exchange(member.is_suspended, true)) continue;
      bind_to_us(member);  // or it would sleep for ever if we were killed
      call_ntdll("NtSuspendProcess", member.process);
    }
  } while (look());
}

void Members::resume() {
  for (auto& [id, member] : living_) {
    if (std::exchange(member.is_suspended, false)) call_ntdll("NtResumeProcess", member.process);
  }
}

void Members::let_go() {
  resume();
  outer_.set_limits(0);
  inner_.set_limits(JOB_OBJECT_LIMIT_BREAKAWAY_OK);
}

}  // namespace testberth::platform
