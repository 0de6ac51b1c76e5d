// copy_test SIDE: fills a square tensor on the GPU, copies it back and forth there, and checks every element.
#include <vulkan/vulkan.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

constexpr std::uint32_t kValue = 0x3f800000;  // 1.0f
constexpr int kCopies = 6;

void check(VkResult result, const std::string& call) {
  if (result >= VK_SUCCESS) return;
  const bool is_full = result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  throw std::runtime_error(call + " failed: " + (is_full ? "VK_ERROR_OUT_OF_DEVICE_MEMORY" : std::to_string(result)));
}

struct Tensor {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
};

class Gpu {
 public:
  Gpu() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                             .pApplicationInfo = &application};
    VkInstance instance = VK_NULL_HANDLE;
    check(vkCreateInstance(&instance_info, nullptr, &instance), "vkCreateInstance");
    std::uint32_t count = 1;
    VkPhysicalDevice first = VK_NULL_HANDLE;
    check(vkEnumeratePhysicalDevices(instance, &count, &first), "vkEnumeratePhysicalDevices");
    vkGetPhysicalDeviceMemoryProperties(first, &memory_);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    check(vkCreateDevice(first, &info, nullptr, &device_), "vkCreateDevice");
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    check(vkCreateCommandPool(device_, &pool, nullptr, &commands_), "vkCreateCommandPool");
  }

  [[nodiscard]] Tensor make_tensor(VkDeviceSize bytes) const {
    Tensor tensor;
    const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                    .size = bytes,
                                    .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vkCreateBuffer(device_, &buffer, nullptr, &tensor.buffer), "vkCreateBuffer");
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, tensor.buffer, &needs);
    const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                      .allocationSize = needs.size,
                                      .memoryTypeIndex = readable_local_type(needs.memoryTypeBits)};
    check(vkAllocateMemory(device_, &memory, nullptr, &tensor.memory), "vkAllocateMemory");
    check(vkBindBufferMemory(device_, tensor.buffer, tensor.memory, 0), "vkBindBufferMemory");
    return tensor;
  }

  // Records commands, runs them and waits, so that whatever comes next sees their writes.
  void run(const auto& record) const {
    const VkCommandBufferAllocateInfo one{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = commands_, .commandBufferCount = 1};
    VkCommandBuffer work = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(device_, &one, &work), "vkAllocateCommandBuffers");
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(work, &begin), "vkBeginCommandBuffer");
    record(work);
    const VkMemoryBarrier visible{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(work, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &visible, 0, nullptr, 0,
                         nullptr);
    check(vkEndCommandBuffer(work), "vkEndCommandBuffer");
    VkQueue queue = VK_NULL_HANDLE;
    vkGetDeviceQueue(device_, 0, 0, &queue);
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &work};
    check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit");
    check(vkQueueWaitIdle(queue), "vkQueueWaitIdle");
  }

  [[nodiscard]] const std::uint32_t* elements_of(const Tensor& tensor) const {
    void* data = nullptr;
    check(vkMapMemory(device_, tensor.memory, 0, VK_WHOLE_SIZE, 0, &data), "vkMapMemory");
    return static_cast<const std::uint32_t*>(data);
  }

 private:
  [[nodiscard]] std::uint32_t readable_local_type(std::uint32_t allowed) const {
    constexpr VkMemoryPropertyFlags kWanted =
        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (std::uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
      if (((allowed >> type) & 1U) != 0 && (memory_.memoryTypes[type].propertyFlags & kWanted) == kWanted) return type;
    }
    throw std::runtime_error("the GPU has no memory that the host can read");
  }

  VkPhysicalDeviceMemoryProperties memory_{};
  VkDevice device_ = VK_NULL_HANDLE;
  VkCommandPool commands_ = VK_NULL_HANDLE;
};

bool copies_faithfully(VkDeviceSize elements) {
  const Gpu gpu;
  const VkBufferCopy whole{.size = elements * sizeof kValue};
  Tensor source = gpu.make_tensor(whole.size);
  gpu.run([&](VkCommandBuffer work) { vkCmdFillBuffer(work, source.buffer, 0, whole.size, kValue); });
  Tensor target = gpu.make_tensor(whole.size);
  for (int i = 0; i < kCopies; ++i) {
    gpu.run([&](VkCommandBuffer work) { vkCmdCopyBuffer(work, source.buffer, target.buffer, 1, &whole); });
    std::swap(source, target);
  }
  const std::uint32_t* result = gpu.elements_of(target);
  return std::all_of(result, result + elements, [](std::uint32_t element) { return element == kValue; });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const VkDeviceSize side = argc == 2 ? std::stoul(argv[1]) : 1;
    if (copies_faithfully(side * side)) return 0;
    std::cout << "the copy differs\n";
  } catch (const std::exception& error) {
    std::cout << error.what() << "\n";
  }
  return 1;
}
