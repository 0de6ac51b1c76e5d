#include "probes/vulkan/work.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace testberth::probe {
namespace {

// A call's name, as a template's argument.
template <size_t kLength>
struct Name {
  // NOLINTNEXTLINE(*-explicit-*,*-c-arrays)
  constexpr Name(const char (&name)[kLength]) { std::copy_n(name, kLength, text.begin()); }
  std::array<char, kLength> text{};
};

template <Name kName, class Handle, class... Rest>
VkResult timed(Handle handle, Rest... rest) {
  const MeteredDevice& device = device_of(handle);
  const auto wait = reinterpret_cast<VkResult (*)(Handle, Rest...)>(device.next_call(kName.text.data()));
  Meter* meter = device.meter();
  return meter == nullptr ? wait(handle, rest...) : meter->timed([&] { return wait(handle, rest...); });
}

// None of these commands may be inside a render pass, so a barrier is always allowed after them.
template <Name kName, class... Rest>
void with_barrier(VkCommandBuffer commands, Rest... rest) {
  const MeteredDevice& device = device_of(commands);
  reinterpret_cast<void (*)(VkCommandBuffer, Rest...)>(device.next_call(kName.text.data()))(commands, rest...);
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  reinterpret_cast<PFN_vkCmdPipelineBarrier>(device.next_call("vkCmdPipelineBarrier"))(
      commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
      1, &barrier, 0, nullptr, 0, nullptr);
}

// Returns our version if the call is the one that `name` asks for.
#define OFFER(call, version) \
  if (name == #call)         \
  return reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##call>(version<#call>))  // NOLINT(*-macro-*)

PFN_vkVoidFunction own_wait(std::string_view name) {
  OFFER(vkWaitForFences, timed);
  OFFER(vkQueueWaitIdle, timed);
  OFFER(vkDeviceWaitIdle, timed);
  OFFER(vkWaitSemaphores, timed);
  OFFER(vkWaitSemaphoresKHR, timed);
  return nullptr;
}

PFN_vkVoidFunction own_dispatch_or_fill(std::string_view name) {
  OFFER(vkCmdDispatch, with_barrier);
  OFFER(vkCmdDispatchIndirect, with_barrier);
  OFFER(vkCmdDispatchBase, with_barrier);
  OFFER(vkCmdDispatchBaseKHR, with_barrier);
  OFFER(vkCmdFillBuffer, with_barrier);
  OFFER(vkCmdUpdateBuffer, with_barrier);
  OFFER(vkCmdClearColorImage, with_barrier);
  OFFER(vkCmdClearDepthStencilImage, with_barrier);
  OFFER(vkCmdCopyQueryPoolResults, with_barrier);
  return nullptr;
}

// Each of these has a second form, which was an extension first.
#define OFFER_ALL_FORMS(call)   \
  OFFER(call, with_barrier);    \
  OFFER(call##2, with_barrier); \
  OFFER(call##2KHR, with_barrier)

PFN_vkVoidFunction own_copy(std::string_view name) {
  OFFER_ALL_FORMS(vkCmdCopyBuffer);
  OFFER_ALL_FORMS(vkCmdCopyImage);
  OFFER_ALL_FORMS(vkCmdCopyBufferToImage);
  OFFER_ALL_FORMS(vkCmdCopyImageToBuffer);
  OFFER_ALL_FORMS(vkCmdBlitImage);
  OFFER_ALL_FORMS(vkCmdResolveImage);
  return nullptr;
}

#undef OFFER_ALL_FORMS
#undef OFFER

}  // namespace

PFN_vkVoidFunction own_work_call(std::string_view name) {
  if (!name.starts_with("vkCmd")) return own_wait(name);
  if (std::getenv(kBarriersVariable) == nullptr) return nullptr;  // NOLINT(concurrency-mt-unsafe): as the loader does
  const PFN_vkVoidFunction own = own_dispatch_or_fill(name);
  return own != nullptr ? own : own_copy(name);
}

}  // namespace testberth::probe
