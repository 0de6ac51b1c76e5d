// How the system that this program was built for names things, and which features have been brought to it.
#pragma once

#include <string_view>

namespace testberth::platform {

struct Conventions {
  std::string_view system;  // as CMake calls it
  std::string_view path_list_separator;
  std::string_view program_suffix;
  std::string_view probe_library;
  std::string_view vulkan_loader;
  std::string_view opencl_loader;
  std::string_view usual_ctest_folders;
  std::string_view variable_lister;  // a command, as a list of CMake's
  std::string_view user_variable;
  std::string_view home_variable;  // that leads to the history
  char line_continuation = 0;      // of the shell
  bool ignores_case_of_variables = false;
  bool console_has_unicode = false;  // whatever the locale
};

struct Features {
  bool slurm = false;
  bool pytest = false;
  bool cuda_probe = false;
  bool opencl_probe = false;
  bool unbuffered_capture = false;  // by a terminal or by stdbuf
};

#ifdef _WIN32
inline constexpr Conventions kConventions{.system = "Windows",
                                          .path_list_separator = ";",
                                          .program_suffix = ".exe",
                                          .probe_library = "testberth_probe.dll",
                                          .vulkan_loader = "vulkan-1.dll",
                                          .opencl_loader = "OpenCL.dll",
                                          .usual_ctest_folders = "C:/Program Files/CMake/bin",
                                          .variable_lister = "cmd.exe;/d;/c;set",
                                          .user_variable = "USERNAME",
                                          .home_variable = "LOCALAPPDATA",
                                          .line_continuation = '^',
                                          .ignores_case_of_variables = true,
                                          .console_has_unicode = true};
inline constexpr Features kFeatures;
#else
inline constexpr Conventions kConventions{.system = "Linux",
                                          .path_list_separator = ":",
                                          .probe_library = "libtestberth_probe.so",
                                          .vulkan_loader = "libvulkan.so.1",
                                          .opencl_loader = "libOpenCL.so.1",
                                          .usual_ctest_folders = "/usr/local/bin:/usr/bin",
                                          .variable_lister = "/usr/bin/env",
                                          .user_variable = "USER",
                                          .home_variable = "HOME",
                                          .line_continuation = '\\'};
inline constexpr Features kFeatures{true, true, true, true, true};
#endif

}  // namespace testberth::platform
