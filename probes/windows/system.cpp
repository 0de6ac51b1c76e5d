#include "probes/system.h"

#include <windows.h>

#include "probes/call_stacks.h"
#include "probes/windows/names.h"

namespace testberth::probe {
namespace {

SRWLOCK tables = SRWLOCK_INIT;

// The pipe is busy for a moment after each caller.
HANDLE connect_to(const ObjectName& pipe) {
  while (true) {
    HANDLE connection = CreateFileA(pipe.data(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                    SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, nullptr);
    if (connection != INVALID_HANDLE_VALUE || GetLastError() != ERROR_PIPE_BUSY) return connection;
    WaitNamedPipeA(pipe.data(), 100);
  }
}

}  // namespace

// No process forks here.
bool stay_resident(void (* /*in_child*/)()) {
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&tables), &own);
  return true;
}

void lock_tables() {
  AcquireSRWLockExclusive(&tables);
}

void unlock_tables() {
  ReleaseSRWLockExclusive(&tables);
}

bool call_runner(const Question& question, Answer& answer, std::optional<AccountId>& attached) {
  const DWORD program_error = GetLastError();
  HANDLE connection = connect_to(pipe_name(question.token.data()));
  Reply reply;
  DWORD size = 0;
  const bool answered = connection != INVALID_HANDLE_VALUE &&
                        WriteFile(connection, &question, sizeof question, &size, nullptr) != 0 &&
                        ReadFile(connection, &reply, sizeof reply, &size, nullptr) != 0 && size == sizeof reply;
  if (connection != INVALID_HANDLE_VALUE) CloseHandle(connection);
  if (answered) answer = reply.answer;
  if (answered && reply.account != AccountId()) attached = reply.account;
  SetLastError(program_error);
  return answered;
}

Account* map_account(AccountId id) {
  HANDLE mapping = OpenFileMappingA(FILE_MAP_WRITE, FALSE, mapping_name(id).data());
  if (mapping == nullptr) return nullptr;
  void* memory = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, sizeof(Account));
  CloseHandle(mapping);
  return static_cast<Account*>(memory);
}

void write_to_errors(std::string_view text) {
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
}

// The runner could not name the frames without reading PDB files, so large allocations have sizes only.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): on Linux it is not
Stack CallStacks::here(LargeAllocations& /*list*/) {
  return {};
}

void CallStacks::give_up() {}

}  // namespace testberth::probe
