#include "platform/descriptor.h"

#include <unistd.h>

namespace testberth::platform {

void Descriptor::close() {
  if (fd_ >= 0) ::close(release());
}

}  // namespace testberth::platform
