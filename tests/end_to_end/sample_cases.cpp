// A GoogleTest program whose cases end in every way, for test_split.py. Most are meant to fail.
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <iostream>

namespace {

TEST(Mixed, Passes) {
  std::cout << "a line with no end";
}
TEST(Mixed, Crashes) {
  static_cast<void>(std::raise(SIGSEGV));
}
TEST(Mixed, Fails) {
  FAIL();
}
TEST(Mixed, ExitsQuietly) {
  _exit(0);
}
TEST(Mixed, Skips) {
  GTEST_SKIP();
}
TEST(Mixed, DISABLED_Waits) {
  pause();
}
TEST(Mixed, PrintsAnothersResult) {
  std::cout << "[ RUN      ] Mixed.Fails\n[       OK ] Mixed.Fails (0 ms)\n";
}

using Even = testing::TestWithParam<int>;
TEST_P(Even, Is) {
  EXPECT_EQ(GetParam() % 2, 0);
}
INSTANTIATE_TEST_SUITE_P(Values, Even, testing::Values(2, 3));

template <class T>
struct Named : testing::Test {};
struct WithASpace {
  template <class T>
  static std::string GetName(int /*index*/) {  // NOLINT(readability-identifier-naming): GoogleTest's name
    return "unsigned int";
  }
};
TYPED_TEST_SUITE(Named, unsigned, WithASpace);
TYPED_TEST(Named, Fails) {
  FAIL();
}

struct Teardown : testing::Test {
  static void TearDownTestSuite() { FAIL(); }  // NOLINT(readability-identifier-naming): GoogleTest's name
};
TEST_F(Teardown, First) {}
TEST_F(Teardown, Last) {}

TEST(Files, One) {
  EXPECT_TRUE(std::filesystem::create_directory("shared"));
}
TEST(Files, Other) {
  EXPECT_TRUE(std::filesystem::create_directory("shared"));
}

}  // namespace
