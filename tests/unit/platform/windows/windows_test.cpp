#include <gmock/gmock.h>

#include "base/path_words.h"
#include "base/shell_words.h"
#include "folder.h"
#include "platform/capture.h"
#include "platform/files.h"
#include "platform/jobserver.h"
#include "platform/this_process.h"
#include "platform/windows/command_line.h"
#include "platform/windows/win32.h"
#include "property.h"

// After windows.h.
#include <shellapi.h>

#include <span>

namespace testberth::platform {
namespace {

using testing::ElementsAre;

TEST(CommandLine, IsSplitIntoTheSameArgumentsByWindowsAndByUs) {
  check_property(500, [] {
    std::vector<std::string> arguments{"program"};
    for (int count = pick(0, 3); count > 0; --count)
      arguments.push_back(
          *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::elementOf(std::string("a \t\\\"")))));
    const std::string line = command_line_of(arguments);
    int count = 0;
    wchar_t** words = CommandLineToArgvW(widen(line).c_str(), &count);
    std::vector<std::string> split;
    for (const wchar_t* word : std::span(words, static_cast<size_t>(count))) split.push_back(narrow(word));
    LocalFree(words);
    RC_ASSERT(split == arguments);
    RC_ASSERT(shell_words(line, Quoting::kMicrosoft).words == arguments);
  });
}

TEST(Variables, AreOneInAnyLetterCaseAndKeepTheirFirstSpelling) {
  Environment environment{{"Path", "a"}, {"_x", "1"}, {"z", "2"}};
  environment["PATH"] = "b";
  EXPECT_THAT(assignments_of(environment), ElementsAre("Path=b", "z=2", "_x=1"));
}

TEST(Paths, KeepTheirDrives) {
  EXPECT_EQ(path_text(std::filesystem::path("C:\\a") / "b"), "C:/a/b");
  EXPECT_TRUE(is_full_path("C:/a") && is_full_path("c:\\a") && is_full_path("/a"));
  EXPECT_FALSE(is_full_path("C:a") || is_full_path("a\\b"));
  EXPECT_THAT(path_words("error: 'C:\\t\\a.db': busy"), ElementsAre("error", "C:\\t\\a.db", "busy"));
}

TEST(Files, OneThatIsKeptOpenIsNotReplacedAndTheErrorSaysWhy) {
  const Folder folder;
  folder.write("a", "old");
  const std::ifstream viewer(folder.path() / "a");
  EXPECT_THAT(replace_file(folder.path() / "a", "new").error().message, testing::HasSubstr("may have it open"));
  EXPECT_EQ(read_file(folder.path() / "a").value(), "old");
  EXPECT_THAT(entry_names(folder.path()), ElementsAre("a"));
  EXPECT_TRUE(replace_file("NUL", "nothing"));
}

TEST(Files, APipeThatStaysSilentIsGivenUp) {
  const std::string name = fmt::format(R"(\\.\pipe\silent-{})", own_process_id());
  const Descriptor writer = own(CreateNamedPipeA(name.c_str(), PIPE_ACCESS_OUTBOUND, 0, 1, 0, 0, 0, nullptr));
  const auto read = read_bounded_pieces(name, {.silence = 0.1}, [](std::string_view /*piece*/) { return true; });
  EXPECT_THAT(read.error().message, testing::HasSubstr("nothing came for 0.1 s"));
}

TEST(Capture, KeepsTheStreamsApartAndTellsOfFailure) {
  const Environment environment = own_environment();
  const auto done =
      run_and_capture({shell_command("echo \"a b\"& echo c>&2& exit 3", environment), assignments_of(environment)});
  ASSERT_TRUE(done) << done.error().message;
  EXPECT_EQ(std::tuple(done->succeeded, done->output, done->errors), std::tuple(false, "\"a b\"\r\n", "c\r\n"));
}

TEST(Jobserver, TakesAndGivesBackTheCountOfMakesSemaphore) {
  const std::string name = fmt::format("gmake_semaphore_{}", own_process_id());
  const Descriptor semaphore = own(CreateSemaphoreA(nullptr, 2, 2, name.c_str()));
  const Environment environment{{"MAKEFLAGS", " -j3 --jobserver-auth=" + name}};
  EXPECT_EQ(Jobserver::join(environment).value().hold(5), 2);
  EXPECT_EQ(Jobserver::join(environment).value().hold(5), 2);
  EXPECT_FALSE(Jobserver::join({{"MAKEFLAGS", "--jobserver-auth=3,4"}}));
}

}  // namespace
}  // namespace testberth::platform
