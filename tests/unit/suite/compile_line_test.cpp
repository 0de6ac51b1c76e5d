#include "suite/compile_line.h"

#include <gmock/gmock.h>

#include "folder.h"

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

std::vector<std::string> products_of(const std::vector<std::string>& command) {
  return read_compile_line(command).products;
}

TEST(MicrosoftLine, NamesTheSourceAndTheProducts) {
  const auto cmake =
      read_compile_line({"C:/VC/bin/CL.EXE", "/nologo", "/TP", "-DX=b.c", "/FIpch.h", "/Yupch.h", "/Fpp.pch",
                         "/showIncludes", "/Fod\\a.cpp.obj", "/Fdd\\", "/FS", "-c", "src\\a.cpp"});
  EXPECT_EQ(cmake.source, "src\\a.cpp");
  EXPECT_THAT(cmake.products, ElementsAre("d\\a.cpp.obj"));
  EXPECT_THAT(products_of({"cl", "/c", "/MP", "/Foout\\", "a.cpp", "/Tpb.inc"}),
              ElementsAre("out\\a.obj", "out\\b.obj"));
  EXPECT_THAT(products_of({"cl", "/c", "/Fo:", "x", "/FI", "y.h", "a.c"}), ElementsAre("x.obj"));
  EXPECT_THAT(products_of({"cl", "/c", "/Ycp.h", "/Fpp.pch", "p.cpp"}), ElementsAre("p.obj", "p.pch"));
  EXPECT_THAT(products_of({"sccache", "clang-cl-14", "-c", "--", "/Users/a.cpp"}), ElementsAre("a.obj"));
  EXPECT_THAT(products_of({"clang-cl", "/openmp", "-c", "a.cpp", "-o", "d/b.obj"}), ElementsAre("d/b.obj"));
  EXPECT_THAT(products_of({"cl", "a.c", "/Feapp"}), ElementsAre("app.exe"));
  EXPECT_THAT(products_of({"cl", "a.c", "/link", "/out:b.dll"}), ElementsAre("b.dll"));
  EXPECT_THAT(products_of({"cl", "/c", "/EP", "a.c"}), ElementsAre());
  EXPECT_THAT(products_of({"cl"}), ElementsAre());
}

TEST(MicrosoftLine, FindsTheLinkerBehindCMakesWrapper) {
  EXPECT_THAT(products_of({"cmake", "-E", "vs_link_exe", "--intdir=d", "--", "link.exe", "a.obj", "/Out:a.exe"}),
              ElementsAre("a.exe"));
  EXPECT_THAT(products_of({"lld-link", "-OUT:a.exe", "a.obj"}), ElementsAre("a.exe"));
  EXPECT_THAT(products_of({"cc", "a.o", "-o", "link"}), ElementsAre("link"));
}

TEST(MicrosoftLine, ReadsResponseFilesAsTheyAreSaved) {
  const Folder folder;
  const std::u16string wide = u"\uFEFF/c /Fo\"my dir\\\\\"\r\n\u65e5\U0001F680.cpp\r\n";
  folder.write("utf-16", {reinterpret_cast<const char*>(wide.data()), 2 * wide.size()});
  folder.write("utf-8", "\uFEFF/c /Fo\"my dir\\\\\"\r\n\u65e5\U0001F680.cpp\r\n");
  for (const char* name : {"utf-16", "utf-8"})
    EXPECT_THAT(products_of({"cl", "@" + folder.text(name)}), ElementsAre("my dir\\\u65e5\U0001F680.obj")) << name;
  folder.write("cut", "\xFF\xFE\x3D\xD8x");
  EXPECT_THAT(products_of({"cl", "/c", "a.c", "@" + folder.text("cut")}), ElementsAre("a.obj"));
}

}  // namespace
}  // namespace testberth::suite
