#include "platform/shared_library.h"

#include <dlfcn.h>

namespace testberth::platform {

Result<SharedLibrary> SharedLibrary::load(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW);
  if (handle == nullptr) return fail("{}", dlerror());  // NOLINT(concurrency-mt-unsafe): glibc has one for each thread
  return SharedLibrary(handle);
}

Result<SharedLibrary> SharedLibrary::find_loaded(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (handle == nullptr) return fail("{} is not loaded", name);
  return SharedLibrary(handle);
}

std::string SharedLibrary::file_with(const void* address) {
  Dl_info file{};
  return dladdr(address, &file) != 0 ? file.dli_fname : "";
}

void* SharedLibrary::symbol(const char* name) const {
  return dlsym(handle_, name);
}

}  // namespace testberth::platform
