#include "platform/memory_file.h"

#include "base/paths.h"
#include "base/text.h"
#include "platform/files.h"
#include "platform/places.h"
#include "platform/this_process.h"
#include "platform/windows/win32.h"

namespace testberth::platform {

// The C library's fopen() cannot open a file that is to be removed at its last close. So a killed run leaves this one.
MemoryFile::MemoryFile()
    : path_(path_text(temporary_files_folder(own_environment()) / fmt::format("testberth-{:016x}", random_number()))) {}

MemoryFile::~MemoryFile() {
  DeleteFileW(widen(path_).c_str());
}

std::string MemoryFile::read() const {
  return without_bom_and_crlf(read_file(path_).value_or("").substr(0, kLongest));
}

}  // namespace testberth::platform
