// A GoogleTest program whose cases end in every way, for test_split.py. Most are meant to fail.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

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
  std::_Exit(0);
}
TEST(Mixed, Skips) {
  GTEST_SKIP();
}
TEST(Mixed, DISABLED_Waits) {
  std::this_thread::sleep_for(std::chrono::hours(1));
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

TEST(Noted, Before) {}
TEST(Noted, Overflows) {
  std::cout << "sum.c:3:5: runtime error: signed integer overflow: 2147483647 + 1 cannot be represented\n";
}
TEST(Noted, After) {}

TEST(Files, One) {
  EXPECT_TRUE(std::filesystem::create_directory("shared"));
}
TEST(Files, Other) {
  EXPECT_TRUE(std::filesystem::create_directory("shared"));
}

// The environment's variables choose how the program departs from the usual.
bool is_set(const char* name) {
  return std::getenv(name) != nullptr;  // NOLINT(concurrency-mt-unsafe): there is one thread
}

TEST(Sound, One) {}
TEST(Sound, Other) {}

bool first_has_run = false;
TEST(Ordered, First) {
  first_has_run = true;
}
TEST(Ordered, Second) {
  EXPECT_TRUE(first_has_run);
}

using Crowd = testing::TestWithParam<int>;
TEST_P(Crowd, Runs) {
  std::ofstream("executions", std::ios::app) << GetParam() << "\n";
  if (GetParam() == 1 && std::filesystem::create_directory("flaked")) FAIL();
  if (GetParam() == 3) FAIL() << "CUDA error: out of memory";
}
INSTANTIATE_TEST_SUITE_P(Many, Crowd, testing::Range(0, 24));

struct NoGpu : testing::Environment {
  void SetUp() override { GTEST_SKIP() << "no GPU"; }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (is_set("NO_GPU")) testing::AddGlobalTestEnvironment(new NoGpu);
  if (is_set("QUIET")) delete listeners.Release(listeners.default_result_printer());
  if (is_set("OWN_FILTER")) testing::GTEST_FLAG(filter) = "Sound.*";
  if (is_set("RETURNS_EARLY") && !testing::GTEST_FLAG(list_tests)) return 0;
  const int result = RUN_ALL_TESTS();
  return is_set("ALWAYS_0") ? 0 : result;
}
