#include "suite/compile_line.h"

#include <gmock/gmock.h>

namespace testberth::suite {
namespace {

using testing::ElementsAre;

TEST(CompileLine, NamesTheSourceAndTheProducts) {
  const auto cmake = read_compile_line(
      {"ccache", "c++", "-include", "pch.h", "-MT", "a.o", "-MF", "a.o.d", "-o", "d/a.o", "-c", "src/a.CPP"});
  EXPECT_EQ(cmake.source, "src/a.CPP");
  EXPECT_THAT(cmake.products, ElementsAre("d/a.o", "a.o.d"));
  EXPECT_THAT(read_compile_line({"nvcc", "-x", "cu", "-c", "x/k.cu"}).products, ElementsAre("k.o"));
  EXPECT_EQ(read_compile_line({"c++", "a.o", "-o", "app"}).source, "");
  EXPECT_THAT(read_compile_line({"cc", "-c", "a.c", "-o", "/dev/null"}).products, ElementsAre());
  EXPECT_TRUE(read_compile_line({"cc", "-xc", "-", "-o", "a"}).reads_a_pipe);
  EXPECT_TRUE(read_compile_line({"cc", "-xc", "/dev/fd/63", "-o", "a"}).reads_a_pipe);
}

TEST(CompileLine, ReadsAPipeOnlyWhereAPathNamesADescriptor) {
  const auto reads_a_pipe = [](const char* word) { return read_compile_line({"cc", word, "-o", "a"}).reads_a_pipe; };
  for (const char* word : {"src/proc/a.c", "/src/proc/a.c", "/proc/self/cwd/a.c", "-Isrc/proc/", "-I/proc/self/cwd/x",
                           "-DSTAT=/proc/stat", "sys/dev/fd/fd.c", "-Isys/dev/fd/x", "lib/dev/stdin"})
    EXPECT_FALSE(reads_a_pipe(word)) << word;
  for (const char* word : {"/dev/stdin", "/proc/self/fd/11", "/proc/42/fd/0", "@/dev/fd/63", "-include/dev/fd/63",
                           "-specs=/dev/fd/63", "-Wl,@/dev/fd/63", "-T/dev/stdin"})
    EXPECT_TRUE(reads_a_pipe(word)) << word;
}

}  // namespace
}  // namespace testberth::suite
