#include <gmock/gmock.h>

#include "base/text.h"
#include "folder.h"
#include "sources/ctest/ctest_reader.h"
#include "sources/ctest/load.h"
#include "sources/ctest/native_reader.h"

namespace testberth::ctest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string describe(const Declarations& declarations) {
  std::string text;
  for (const testberth::Test& test : declarations.tests) {
    text += fmt::format("{} <{}> in {} labels <{}> env <{}>\n", test.name, join(test.command, "|"), test.directory,
                        join(test.labels, "|"), join(test.environment, "|"));
  }
  for (const auto& [name, value] : declarations.variables) text += fmt::format("{}={}\n", name, value);
  return text;
}

class Reading : public testing::Test {
 protected:
  [[nodiscard]] BuildTree tree(const std::string& configuration = "") const {
    return open_build_tree(folder.text(), configuration).value();
  }

  // Both ways must agree.
  [[nodiscard]] Declarations read(const std::string& configuration = "") const {
    Declarations native = read_natively(tree(configuration), {}).value();
    EXPECT_EQ(describe(native), describe(read_through_ctest(tree(configuration), {}).value()));
    return native;
  }

  [[nodiscard]] std::string error_for(const std::string& content) const {
    folder.write("CTestTestfile.cmake", content);
    const auto suite = load_suite(tree(), {}, {});
    return suite ? "" : suite.error().message;
  }

  Folder folder;
};

TEST_F(Reading, ArgumentsOfEveryKind) {
  folder.write("CTestTestfile.cmake", R"cmake(# a comment
#[==[ add_test(not this) ]==]
set(list x "y z")
ADD_TEST ( [=[a ]] name]=] run "" "a;b" c;d e\;f [g;h] ${list} "${list}" "\"\\\$\n\t" $1 @x@ (n) # more
  [[
raw ${list}\n]])
)cmake");
  EXPECT_THAT(read().tests.at(0).command, ElementsAre("run", "", "a;b", "c", "d", "e;f", "[g;h]", "x", "y z", "x;y z",
                                                      "\"\\$\n\t", "$1", "@x@", "(", "n", ")", "raw ${list}\\n"));
}

TEST_F(Reading, CrlfAndABomReadLikeACleanFile) {
  folder.write("CTestTestfile.cmake",
               "\xEF\xBB\xBF"
               "add_test(a b \"c\r\nd\" \xff)\r\n");
  EXPECT_THAT(read().tests.at(0).command, ElementsAre("b", "c\nd", "\xff"));
}

TEST_F(Reading, FoldersIncludesAndProperties) {
  folder.write("CTestTestfile.cmake", R"cmake(add_test(top t)
subdirs("sub" missing)
set_tests_properties(top inner PROPERTIES LABELS "b;a" ENVIRONMENT A=1 OWN x)
set_tests_properties(inner PROPERTIES LABELS a ENVIRONMENT B=2)
)cmake");
  folder.write("sub/CTestTestfile.cmake", R"cmake(
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/found.cmake" AND NOT EXISTS "/no/such/file")
  include("${CMAKE_CURRENT_LIST_DIR}/found.cmake")
else()
  add_test(NOT_BUILT NOT_BUILT)
endif()
set_directory_properties(PROPERTIES LABELS dir)
)cmake");
  folder.write("sub/found.cmake", "add_test(inner i)");
  folder.write("CTestCustom.cmake", "set(CTEST_CUSTOM_TESTS_IGNORE x y)");
  const Declarations declared = read();
  ASSERT_EQ(declared.tests.size(), 2U);
  EXPECT_EQ(declared.tests[1].directory, folder.path() / "sub");
  EXPECT_THAT(declared.tests[1].labels, ElementsAre("a", "b", "dir"));
  EXPECT_THAT(declared.tests[1].environment, ElementsAre("A=1", "B=2"));
  EXPECT_EQ(declared.variables.at("CTEST_CUSTOM_TESTS_IGNORE"), "x;y");
}

TEST_F(Reading, MultiConfigBranches) {
  folder.write("CTestTestfile.cmake", R"cmake(
if(CTEST_CONFIGURATION_TYPE MATCHES "^([Dd][Ee][Bb][Uu][Gg])$")
  add_test(a debug)
elseif("${CTEST_CONFIGURATION_TYPE}" MATCHES "^([Rr]elease)$")
  add_test(a release)
else()
  add_test(a NOT_AVAILABLE)
endif()
)cmake");
  EXPECT_THAT(read("DEBUG").tests.at(0).command, ElementsAre("debug"));
  EXPECT_THAT(read("Release").tests.at(0).command, ElementsAre("release"));
  EXPECT_THAT(read().tests.at(0).command, ElementsAre("NOT_AVAILABLE"));
}

TEST_F(Reading, AnythingElseGoesThroughCtest) {
  const std::vector<std::pair<const char*, const char*>> scripts{
      {"foreach(x 1)\nadd_test(a ${x})\nendforeach()", "1"},
      {"if(UNIX)\nadd_test(a unix)\nendif()", "unix"},
      {"add_test(a x${UNIX}$ENV{GIVEN})", "x1given"},
      {"add_test(a b=\"c d\")", "b=\"c d\""},
  };
  for (const auto& [script, command] : scripts) {
    folder.write("CTestTestfile.cmake", script);
    EXPECT_FALSE(read_natively(tree(), {})) << script;
    EXPECT_THAT(load_suite(tree(), {}, {{"GIVEN", "given"}}).value().tests.at(0).command, ElementsAre(command));
  }
}

TEST_F(Reading, AVariableThatAFileExportsReachesTheTests) {
  folder.write("CTestTestfile.cmake", "set(ENV{EXPORTED} yes)");
  EXPECT_EQ(load_suite(tree(), {}, {}).value().environment.at("EXPORTED"), "yes");
}

TEST_F(Reading, OnlyTheVariablesThatAFileChangesAreExportedHoweverManyLinesTheyHave) {
  folder.write("CTestTestfile.cmake", R"cmake(set(ENV{NEW} "a;[\n\nb=c"))cmake");
  const Environment inherited{{"KEY", "one\n\ntwo=2\nNEW=3"}, {"a(b) c", "d"}, {"CTEST_INTERACTIVE_DEBUG_MODE", "1"}};
  EXPECT_EQ(read_through_ctest(tree(), inherited).value().environment, (Environment{{"NEW", "a;[\n\nb=c"}}));
}

TEST_F(Reading, ErrorsNameTheFileAndLine) {
  EXPECT_THAT(error_for("add_test(a b)\nadd_test(c \"d)\n\n"), HasSubstr("CTestTestfile.cmake:2: a quoted argument"));
  EXPECT_THAT(error_for("\n\nadd_test(c d\n"), HasSubstr("CTestTestfile.cmake:3: add_test( has no closing"));
  EXPECT_THAT(error_for("if(EXISTS /)\n"), HasSubstr("CTestTestfile.cmake:1: if() has no endif()"));
  EXPECT_THAT(error_for("\nadd_test(a)"), HasSubstr("CTestTestfile.cmake:2: add_test needs"));
  EXPECT_THAT(error_for("\ninclude(/no/such.cmake)"), HasSubstr("CTestTestfile.cmake:2: cannot read /no/such.cmake"));
  EXPECT_THAT(error_for("\nadd_tset(a b)"), HasSubstr("CTestTestfile.cmake:2 (add_tset): Unknown CMake command"));
  EXPECT_THAT(error_for("subdirs(.)"), HasSubstr("over 200 deep"));
}

TEST_F(Reading, ACycleNamesItsTests) {
  EXPECT_THAT(error_for("add_test(x t)\nadd_test(a t)\nadd_test(b t)\nset_tests_properties(x b PROPERTIES DEPENDS a)\n"
                        "set_tests_properties(a PROPERTIES DEPENDS b)"),
              HasSubstr("cycle: a -> b -> a;"));
}

TEST_F(Reading, TheProjectOutlivesTheBuildFolder) {
  folder.write("CMakeCache.txt", "CMAKE_PROJECT_NAME:STATIC=geo\r\nCMAKE_BUILD_TYPE:STRING=Release\r\n");
  folder.write("sub/CTestTestfile.cmake", "");
  folder.write("sub/DartConfiguration.tcl", "# TimeOut: 1\r\nTimeOut: 1500\r\n");
  const BuildTree sub = open_build_tree(folder.text("sub/"), "").value();
  EXPECT_EQ(sub.project, "geo");
  EXPECT_EQ(sub.build_type, "release");
  EXPECT_EQ(sub.default_timeout, 1500);
  EXPECT_EQ(open_build_tree(folder.text("sub"), "Debug").value().build_type, "debug");
}

}  // namespace
}  // namespace testberth::ctest
