#include "probes/cuda/displacement.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "probes/cuda/api.h"

namespace testberth::probe::cuda {
namespace {

// 0 if there is no such file.
ino_t inode_of(const char* folder, const char* name) {
  std::array<char, PATH_MAX> path{};
  struct stat status {};
  return std::snprintf(path.data(), path.size(), "%s/%s", folder, name) > 0 && stat(path.data(), &status) == 0
             ? status.st_ino
             : 0;
}

// The loader's cache comes before these, and is not in its account of the search.
bool is_default_folder(std::string_view folder) {
  return folder.starts_with("/lib") || folder.starts_with("/usr/lib");
}

// The library that `object` would find if the front were not there, short of the system's own. 0 if there is none.
ino_t first_choice_of(link_map* object) {
  Dl_serinfo size{};
  if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0) return 0;
  auto* search = static_cast<Dl_serinfo*>(std::malloc(size.dls_size));
  if (search == nullptr) return 0;
  *search = size;
  ino_t found = 0;
  const unsigned count = dlinfo(object, RTLD_DI_SERINFO, search) == 0 ? size.dls_cnt : 0;
  const Dl_serpath* folders = &search->dls_serpath[0];
  for (unsigned i = 0; found == 0 && i < count; ++i) {
    const char* folder = folders[i].dls_name;
    found = inode_of(folder, kDriverName);
    if (found != 0 && is_default_folder(folder)) found = 0, i = count;
    if (found != 0 && inode_of(folder, kDriverLink) != 0) found = 0;
  }
  std::free(search);
  return found;
}

bool has_runpath(const link_map& object) {
  for (const ElfW(Dyn)* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_RUNPATH) return true;
  }
  return false;
}

}  // namespace

bool displaces_another_library(void* driver) {
  link_map* object = nullptr;
  struct stat real {};
  if (dlinfo(driver, RTLD_DI_LINKMAP, static_cast<void*>(&object)) != 0 || stat(object->l_name, &real) != 0)
    return false;
  while (object->l_prev != nullptr) object = object->l_prev;
  for (; object != nullptr; object = object->l_next) {
    const ino_t choice = object->l_prev == nullptr || has_runpath(*object) ? first_choice_of(object) : 0;
    if (choice != 0 && choice != real.st_ino) return true;
  }
  return false;
}

}  // namespace testberth::probe::cuda
