// OpenCL's declarations, with the deprecated calls that programs still make.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

namespace testberth::probe {

// The next layer's calls, or the drivers'.
inline cl_icd_dispatch next_opencl{};

}  // namespace testberth::probe
