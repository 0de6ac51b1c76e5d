// The devices that the OpenCL loader lists.
#include <memory>

#include "base/text.h"
#include "devices/back_ends.h"
#include "model/gpu_names.h"
#include "platform/conventions.h"
#include "platform/shared_library.h"
#include "probes/opencl/device_facts.h"

namespace testberth::devices {
namespace {

using probe::next_opencl;

std::string device_text(cl_device_id device, cl_device_info name) {
  size_t size = 0;
  next_opencl.clGetDeviceInfo(device, name, 0, nullptr, &size);
  std::vector<char> text(size + 1);
  next_opencl.clGetDeviceInfo(device, name, size, text.data(), nullptr);
  return std::string(trim(text.data()));
}

class OpenCl : public BackEnd {
 public:
  explicit OpenCl(std::string probe_library) : probe_library_(std::move(probe_library)) {}

  Listing list() override {
    const auto loader = platform::SharedLibrary::load(std::string(platform::kConventions.opencl_loader));
    const auto load = [&loader]<class Function>(Function& call, const char* name) {
      return (call = loader->function<Function>(name)) != nullptr;
    };
    if (!loader || !load(next_opencl.clGetPlatformIDs, "clGetPlatformIDs") ||
        !load(next_opencl.clGetDeviceIDs, "clGetDeviceIDs") || !load(next_opencl.clGetDeviceInfo, "clGetDeviceInfo"))
      return {};
    devices_.find();
    Listing listing{.probe_loaded = platform::SharedLibrary::find_loaded(probe_library_).has_value()};
    for (cl_uint i = 0; i < devices_.count; ++i) {
      cl_device_id device = devices_.handles[i];
      auto& properties = listing.devices.emplace_back(description_of(devices_.facts[i])).properties;
      const std::string version = device_text(device, CL_DEVICE_VERSION);  // "OpenCL 3.0 and the vendor's words"
      const auto words = split(version, ' ');
      if (words.size() > 1) properties["opencl.version"] = words[1];
      properties["vendor"] = vendor_named(probe::device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID));
      properties["driver"] = properties["opencl.driver"] = device_text(device, CL_DRIVER_VERSION);
      properties["opencl.extensions"] = device_text(device, CL_DEVICE_EXTENSIONS);
    }
    return listing;
  }

  // OpenCL has no way to ask how full a device is.
  std::vector<Reading> read(const std::vector<std::int64_t>& /*ours*/) override {
    return std::vector<Reading>(devices_.count);
  }

 private:
  std::string probe_library_;
  probe::OpenClDevices devices_;
};

}  // namespace

std::unique_ptr<BackEnd> open_opencl(const std::string& probe_library) {
  return std::make_unique<OpenCl>(probe_library);
}

}  // namespace testberth::devices
