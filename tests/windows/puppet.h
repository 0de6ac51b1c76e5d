// The steps of an ordinary Windows program.
#pragma once

#include <winsock2.h>

// After winsock2.h.
#include <windows.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <fstream>

#include "step_list.h"

namespace stand_in {

// As it is, with no change of line ends.
inline void put(Value text, DWORD stream = STD_OUTPUT_HANDLE) {
  DWORD written = 0;
  WriteFile(GetStdHandle(stream), text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
}

inline std::string from_hex(Value digits) {
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  return bytes;
}

inline std::string own_path() {
  std::array<char, 1024> path{};
  GetModuleFileNameA(nullptr, path.data(), static_cast<DWORD>(path.size()));
  return path.data();
}

// It has our streams unless it is detached.
inline HANDLE start(Value program, Value arguments, DWORD flags = 0) {
  std::string line = '"' + program + "\" " + arguments;
  const bool inherits = (flags & DETACHED_PROCESS) == 0;
  STARTUPINFOA startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (CreateProcessA(nullptr, line.data(), nullptr, nullptr, inherits ? TRUE : FALSE, flags, nullptr, nullptr, &startup,
                     &started) == 0)
    throw std::runtime_error("cannot start a process: error " + std::to_string(GetLastError()));
  return started.hProcess;
}

// Its steps have commas between them.
inline HANDLE start_puppet(std::string steps, DWORD flags = 0) {
  std::ranges::replace(steps, ',', ' ');
  return start(own_path(), steps, flags);
}

// A line is "SECONDS PROCESS WHAT", by a clock that all processes share. Each has its own file, since under Wine two
// that append at once can overwrite each other.
inline void note(Value what) {
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  const std::string process = std::to_string(GetCurrentProcessId());
  const std::string line = std::to_string(now.count()) + " " + process + " " + what + "\n";
  std::ofstream(process + ".notes", std::ios::app | std::ios::binary) << line;
}

inline void fill_host(Value size) {
  void* memory = VirtualAlloc(nullptr, mebibytes(size), MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  if (memory == nullptr) throw std::bad_alloc();
  std::memset(memory, 1, mebibytes(size));
}

inline void listen_on(Value port) {
  WSADATA version{};
  WSAStartup(MAKEWORD(2, 2), &version);
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<u_short>(std::stoi(port)))};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(server, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 || listen(server, 1) != 0)
    throw std::runtime_error("bind to port " + port + " failed: WSAEADDRINUSE");
}

// As libuv does.
inline void keep_children_in_a_job(Value count) {
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  for (int child = 0; child < std::stoi(count); ++child) {
    HANDLE process = start_puppet("sleep:0.1");
    sleep_for(0.06);
    if (AssignProcessToJobObject(job, process) == 0 && WaitForSingleObject(process, 0) == WAIT_TIMEOUT)
      throw std::runtime_error("a child cannot be put into the job");
  }
}

inline std::string variable(Value name) {
  std::array<char, 4096> value{};
  return GetEnvironmentVariableA(name.c_str(), value.data(), static_cast<DWORD>(value.size())) == 0 ? "unset"
                                                                                                    : value.data();
}

inline DWORD code_in(Value text) {
  return static_cast<DWORD>(std::stoull(text, nullptr, 0));
}

inline Steps puppet_steps() {
  return {
      {"say", [](Value text) { put(text + "\r\n"); }},
      {"complain", [](Value text) { put(text + "\r\n", STD_ERROR_HANDLE); }},
      {"bytes", [](Value digits) { put(from_hex(digits)); }},
      {"flood", [](Value size) { put(std::string(mebibytes(size), '\n')); }},
      {"variable", [](Value name) { put(name + "=" + variable(name) + "\r\n"); }},
      {"folder", [](Value) { put(std::filesystem::current_path().string() + "\r\n"); }},
      {"exit", [](Value code) { ExitProcess(code_in(code)); }},
      {"raise", [](Value code) { RaiseException(code_in(code), EXCEPTION_NONCONTINUABLE, 0, nullptr); }},
      {"host", fill_host},
      {"listen", listen_on},
      {"own-job", keep_children_in_a_job},
      {"mark", [](Value file) { std::ofstream(file) << GetCurrentProcessId(); }},
      {"note", note},
      {"run", [](Value steps) { WaitForSingleObject(start_puppet(steps), INFINITE); }},
      {"child", [](Value steps) { start_puppet(steps); }},
      {"daemon", [](Value steps) { start_puppet(steps, DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB); }},
  };
}

}  // namespace stand_in
