#pragma once

#include "os/process_tree.h"

namespace testberth::process {

using os::children_of;
using os::descendants_of;
using os::parent_of;
using os::proc_file;
using os::threads_of;

}  // namespace testberth::process
