#include "attempt/rivals.h"

#include "base/path_words.h"
#include "base/paths.h"
#include "base/regex_matcher.h"
#include "base/text.h"
#include "platform/places.h"
#include "suite/test_texts.h"

namespace testberth::attempt {
namespace {

namespace fs = std::filesystem;

// A number after a colon may as well be a line of source, so it needs a host or the word in front.
bool names_a_port(std::string_view line) {
  constexpr std::string_view kPort = R"((port[ =:'"]+|([0-9]\.[0-9]+|localhost|[]* :]):|', )[0-9][0-9])";
  return RegexMatcher(Regex::compile(kPort).value()).search(to_lower(line));
}

bool has_number(std::string_view text, int number) {
  const std::string digits = std::to_string(number);
  const auto is_digit = [text](size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  for (size_t at = 0; (at = text.find(digits, at)) != std::string_view::npos; ++at) {
    if (!is_digit(at - 1) && !is_digit(at + digits.size())) return true;
  }
  return false;
}

std::optional<Rival> rival_named_in(std::string_view text, const std::vector<Neighbour>& neighbours) {
  for (const Neighbour& neighbour : neighbours) {
    for (const int port : neighbour.open.ports) {
      if (has_number(text, port)) return Rival{neighbour.name, fmt::format("port {}", port)};
    }
    for (const std::string& path : neighbour.open.sockets) {
      if (text.find(path) != std::string_view::npos) return Rival{neighbour.name, path};
    }
  }
  return std::nullopt;
}

std::vector<fs::path> usual_places(const std::string& directory, const Environment& environment) {
  return {"/dev/shm", directory.empty() ? "." : directory, platform::temporary_files_folder(environment)};
}

// The folders of the files that it names. A line that begins with a path may be naming its program or its source.
std::vector<fs::path> places_named_in(std::string_view line) {
  std::vector<fs::path> places;
  for (const std::string_view word : path_words(line)) {
    std::error_code ignored;
    fs::path folder = is_full_path(word) && word.data() != line.data() ? fs::path(word) : fs::path();
    while (folder.has_relative_path() && !fs::is_directory(folder, ignored)) folder = folder.parent_path();
    if (folder.has_relative_path()) places.push_back(folder);
  }
  return places;
}

// Who wrote a closed file cannot be told. So all that neighbours have written counts, up to what the place has gained.
std::optional<Rival> rival_for_space(const std::vector<fs::path>& places, const std::vector<Neighbour>& neighbours,
                                     const std::map<std::uint64_t, Bytes>& at_start) {
  Bytes stored = 0;
  std::pair<Bytes, std::string> largest;
  for (const Neighbour& neighbour : neighbours) {
    Bytes in_files = 0;
    for (const auto& [file, bytes] : neighbour.open.files) in_files += bytes;
    const Bytes its = std::max(in_files, neighbour.open.written);
    stored += its;
    largest = std::max(largest, {its, neighbour.name});
  }
  for (const fs::path& place : places) {
    std::error_code error;
    const fs::space_info space = fs::space(place, error);
    if (error) continue;
    const auto before = at_start.find(platform::file_system_of(place));
    const Bytes gained =
        static_cast<Bytes>(space.capacity - space.free) - (before == at_start.end() ? 0 : before->second);
    const Bytes theirs = std::min(stored, gained);
    // As for memory, they must have had a tenth of the room that there is without them.
    if (theirs >= kMiB / 4 && theirs >= static_cast<Bytes>(space.available / 9))
      return Rival{largest.second, path_text(place), theirs};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rival> rival_for_port(std::string_view line, std::string_view own_text,
                                    const std::vector<Neighbour>& neighbours) {
  if (auto rival = rival_named_in(line, neighbours); rival || names_a_port(line)) return rival;
  if (auto rival = rival_named_in(own_text, neighbours)) return rival;
  // The port may be compiled in. One that the system chose for a neighbour is none that this test asked for.
  std::vector<std::string> fixed;
  for (const Neighbour& neighbour : neighbours) {
    for (const int port : neighbour.open.ports) {
      if (!platform::is_ephemeral_port(port)) fixed.push_back(std::to_string(port));
    }
  }
  if (fixed.empty()) return std::nullopt;
  return Rival{"", (fixed.size() == 1 ? "port " : "ports ") + some_of(fixed)};
}

std::map<std::uint64_t, Bytes> space_in_use(const std::string& directory, const Environment& environment) {
  std::map<std::uint64_t, Bytes> used;
  for (const fs::path& place : usual_places(directory, environment)) {
    std::error_code error;
    const fs::space_info space = fs::space(place, error);
    if (!error) used[platform::file_system_of(place)] = static_cast<Bytes>(space.capacity - space.free);
  }
  return used;
}

std::optional<Rival> find_rival(Context& context, AttemptId attempt, const Test& test, Cause cause,
                                std::string_view line) {
  const std::vector<Neighbour> neighbours = context.run.look_at_neighbours(attempt);
  if (neighbours.empty()) return std::nullopt;
  if (cause == Cause::kPortBusy) {
    const std::string own_text =
        join(suite::texts_of(test), " ") + " " + join(assignments_of(context.environment), " ");
    return rival_for_port(line, own_text, neighbours);
  }
  const std::vector<fs::path> named = places_named_in(line);
  return rival_for_space(named.empty() ? usual_places(test.directory, context.environment) : named, neighbours,
                         context.space_at_start);
}

}  // namespace testberth::attempt
