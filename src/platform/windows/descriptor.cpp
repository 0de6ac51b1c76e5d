#include "platform/descriptor.h"

#include "platform/windows/win32.h"

namespace testberth::platform {

void Descriptor::close() {
  if (fd_ >= 0) CloseHandle(handle_of(release()));
}

}  // namespace testberth::platform
