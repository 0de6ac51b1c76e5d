// Stands in for cl.exe, link.exe and mspdbsrv.exe, by the name that it is given. A source or an object holds a puppet's
// steps, one a line. It has Microsoft's documented flags /Fo, /OUT:, /MP, /FS and @FILE, and prints each source's name.
#include "puppet.h"

// After windows.h.
#include <shellapi.h>

namespace stand_in {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

std::vector<std::string> words_in(const fs::path& response_file) {
  const std::string bytes = text_of(response_file);
  std::wstring line =
      L"program " + (bytes.starts_with("\xFF\xFE")
                         ? std::wstring(reinterpret_cast<const wchar_t*>(bytes.data() + 2), bytes.size() / 2 - 1)
                         : fs::path(bytes).wstring());
  std::ranges::replace_if(
      line, [](wchar_t c) { return c == L'\r' || c == L'\n'; }, L' ');
  int count = 0;
  wchar_t** words = CommandLineToArgvW(line.c_str(), &count);
  std::vector<std::string> all;
  for (int i = 1; i < count; ++i) all.push_back(fs::path(words[i]).string());
  return all;
}

// All compilers with the same endpoint share one server, which is there while this event is.
std::string server_name() {
  return "pdb-server-" + variable("_MSPDBSRV_ENDPOINT_");
}

bool has_server() {
  HANDLE sign = OpenEventA(SYNCHRONIZE, FALSE, server_name().c_str());
  return sign != nullptr && CloseHandle(sign) != 0;
}

void join_server() {
  if (!has_server()) start((fs::path(own_path()).parent_path() / "mspdbsrv.exe").string(), "", DETACHED_PROCESS);
  while (!has_server()) sleep_for(0.01);
}

void serve() {
  CreateEventA(nullptr, TRUE, FALSE, server_name().c_str());
  while (!fs::exists("end-server")) {
    note("serving");
    sleep_for(0.05);
  }
}

void build(const std::string& input, const fs::path& product) {
  std::ofstream(product) << "begun";
  std::vector<std::string> steps;
  std::ifstream lines(input);
  for (std::string line; std::getline(lines, line);) steps.push_back(line);
  take_in_turn(puppet_steps(), steps);
  std::ofstream(product) << "whole product";
}

void compile(const std::vector<std::string>& words) {
  const auto has = [&](const char* flag) { return std::ranges::count(words, flag) > 0; };
  std::string output;
  std::vector<std::string> inputs;
  for (const std::string& word : words) {
    if (word.starts_with("/Fo")) output = word.substr(3);
    if (word.starts_with("/OUT:")) output = word.substr(5);
    if (!word.starts_with('/')) inputs.push_back(word);
  }
  if (has("/FS") || has("/MP")) join_server();
  std::vector<HANDLE> workers;
  for (const std::string& input : inputs) {
    if (has("/MP")) {
      workers.push_back(start(own_path(), std::string("/c /FS /Fo").append(output).append(" ").append(input)));
      continue;
    }
    if (has("/c")) put(fs::path(input).filename().string() + "\r\n");
    const bool is_folder = output.empty() || output.ends_with('\\');
    build(input, is_folder ? output + fs::path(input).stem().string() + ".obj" : output);
  }
  for (HANDLE worker : workers) WaitForSingleObject(worker, INFINITE);
  if (has("/FS") && !has_server()) throw std::runtime_error("fatal error C1090: PDB API call failed, error code '23'");
}

}  // namespace
}  // namespace stand_in

int main(int argc, char** argv) {
  return stand_in::exit_code_after([&] {
    if (stand_in::own_path().ends_with("mspdbsrv.exe")) return stand_in::serve();
    std::vector<std::string> words;
    for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc))
      std::ranges::copy(word.starts_with('@') ? stand_in::words_in(word.substr(1)) : std::vector{word},
                        std::back_inserter(words));
    stand_in::compile(words);
  });
}
