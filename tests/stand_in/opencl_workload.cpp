// An ordinary OpenCL program that takes memory as its arguments say. It opens the first device when a step first
// needs one.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "steps.h"

namespace stand_in {
namespace {

void check(cl_int result) {
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE) throw std::runtime_error("error: CL_MEM_OBJECT_ALLOCATION_FAILURE");
  if (result != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(result));
}

// For the calls that return an object and have their result as the last argument.
auto made(auto create, auto... arguments) {
  cl_int result = CL_SUCCESS;
  auto* object = create(arguments..., &result);
  check(result);
  return object;
}

void print_names(const std::vector<cl_device_id>& devices) {
  for (cl_device_id device : devices) {
    std::array<char, 256> name{};
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
    std::cout << name.data() << std::endl;
  }
}

class OpenClWorkload {
 public:
  OpenClWorkload() { check(clGetPlatformIDs(1, &platform_, nullptr)); }

  Steps steps() {
    return {
        {"list", [this](Value) { print_names(devices()); }},
        {"list-by-type", [this](Value) { print_names(devices_of_context_by_type()); }},
        {"size", [this](Value) { print_size(); }},
        {"take", [this](Value size) { take(size); }},
        {"churn", [this](Value size) { churn(size); }},
        {"try", [this](Value size) { attempt(size); }},  // prints the result and goes on
        {"image", [this](Value size) { take_image(size); }},
        {"part", [this](Value) { keep_only_a_part(); }},  // of the last buffer
        {"shared", [this](Value size) { shared_.push_back(clSVMAlloc(context(), 0, mebibytes(size), 0)); }},
        {"free", [this](Value) { free_all(); }},
        {"queue-free", [this](Value) { free_shared_by_queue(); }},
    };
  }

 private:
  [[nodiscard]] std::vector<cl_device_id> devices() const {
    cl_uint count = 0;
    check(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
    std::vector<cl_device_id> all(count);
    check(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_ALL, count, all.data(), nullptr));
    return all;
  }

  [[nodiscard]] std::vector<cl_device_id> devices_of_context_by_type() const {
    const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                          std::bit_cast<cl_context_properties>(platform_)};
    cl_context all = made(clCreateContextFromType, properties.data(), CL_DEVICE_TYPE_ALL, nullptr, nullptr);
    std::array<cl_device_id, 8> found{};
    check(clGetContextInfo(all, CL_CONTEXT_DEVICES, sizeof found, found.data(), nullptr));
    return {found.begin(), std::ranges::find(found, nullptr)};
  }

  void print_size() const {
    cl_ulong bytes = 0;
    check(clGetDeviceInfo(devices().front(), CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, nullptr));
    std::cout << (bytes >> 20U) << " MiB" << std::endl;
  }

  cl_context context() {
    if (context_ == nullptr) context_ = made(clCreateContext, nullptr, 1U, devices().data(), nullptr, nullptr);
    return context_;
  }

  void take(Value size) { held_.push_back(made(clCreateBuffer, context(), 0U, mebibytes(size), nullptr)); }

  void churn(Value size) {
    cl_context shared = context();
    on_four_threads([&] { check(clReleaseMemObject(made(clCreateBuffer, shared, 0U, mebibytes(size), nullptr))); });
  }

  void attempt(Value size) {
    cl_int result = CL_SUCCESS;
    if (cl_mem memory = clCreateBuffer(context(), 0, mebibytes(size), nullptr, &result)) held_.push_back(memory);
    std::cout << "result " << result << std::endl;
  }

  void take_image(Value size) {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc image{CL_MEM_OBJECT_IMAGE2D, 4096, mebibytes(size) / 4096 / 4};
    held_.push_back(made(clCreateImage, context(), 0U, &format, &image, nullptr));
  }

  void keep_only_a_part() {
    const cl_buffer_region start{0, 4096};
    cl_mem whole = held_.back();
    held_.back() = made(clCreateSubBuffer, whole, 0U, static_cast<cl_uint>(CL_BUFFER_CREATE_TYPE_REGION), &start);
    check(clReleaseMemObject(whole));
  }

  void free_all() {
    for (cl_mem memory : std::exchange(held_, {})) check(clReleaseMemObject(memory));
    for (void* memory : std::exchange(shared_, {})) clSVMFree(context(), memory);
  }

  void free_shared_by_queue() {
    cl_command_queue queue = made(clCreateCommandQueueWithProperties, context(), devices().front(), nullptr);
    check(clEnqueueSVMFree(queue, static_cast<cl_uint>(shared_.size()), shared_.data(), nullptr, nullptr, 0, nullptr,
                           nullptr));
    check(clFinish(queue));
    shared_.clear();
  }

  cl_platform_id platform_ = nullptr;
  cl_context context_ = nullptr;
  std::vector<cl_mem> held_;
  std::vector<void*> shared_;
};

}  // namespace
}  // namespace stand_in

int main(int argc, char** argv) {
  return stand_in::take_steps<stand_in::OpenClWorkload>({argv + 1, argv + argc});
}
