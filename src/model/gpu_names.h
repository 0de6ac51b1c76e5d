// What devices are described by, and tests can require: vendors, and the features of core Vulkan.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace testberth {

constexpr auto kVendors = std::to_array<std::pair<std::uint32_t, std::string_view>>({{0x1002, "amd"},
                                                                                     {0x1010, "imagination"},
                                                                                     {0x106b, "apple"},
                                                                                     {0x10de, "nvidia"},
                                                                                     {0x13b5, "arm"},
                                                                                     {0x14e4, "broadcom"},
                                                                                     {0x5143, "qualcomm"},
                                                                                     {0x8086, "intel"},
                                                                                     {0x10005, "mesa"}});

// By its number in hex, if it has no name here.
inline std::string vendor_named(std::uint64_t pci_vendor) {
  for (const auto& [number, name] : kVendors) {
    if (number == pci_vendor) return std::string(name);
  }
  return fmt::format("{:#x}", pci_vendor);
}

// In the order of each structure's members.
constexpr std::string_view kFeatures10 =
    "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader "
    "sampleRateShading dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp "
    "fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport samplerAnisotropy "
    "textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise "
    "pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
    "shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats "
    "shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
    "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
    "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance "
    "shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod "
    "sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples "
    "sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased "
    "variableMultisampleRate inheritedQueries ";
constexpr std::string_view kFeatures11 =
    "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 multiview "
    "multiviewGeometryShader multiviewTessellationShader variablePointersStorageBuffer variablePointers "
    "protectedMemory samplerYcbcrConversion shaderDrawParameters ";
constexpr std::string_view kFeatures12 =
    "samplerMirrorClampToEdge drawIndirectCount storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess "
    "storagePushConstant8 shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8 "
    "descriptorIndexing shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
    "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
    "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
    "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
    "shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
    "descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind "
    "descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind "
    "descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind "
    "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
    "descriptorBindingVariableDescriptorCount runtimeDescriptorArray samplerFilterMinmax scalarBlockLayout "
    "imagelessFramebuffer uniformBufferStandardLayout shaderSubgroupExtendedTypes separateDepthStencilLayouts "
    "hostQueryReset timelineSemaphore bufferDeviceAddress bufferDeviceAddressCaptureReplay "
    "bufferDeviceAddressMultiDevice vulkanMemoryModel vulkanMemoryModelDeviceScope "
    "vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex shaderOutputLayer "
    "subgroupBroadcastDynamicId ";
constexpr std::string_view kFeatures13 =
    "robustImageAccess inlineUniformBlock descriptorBindingInlineUniformBlockUpdateAfterBind "
    "pipelineCreationCacheControl privateData shaderDemoteToHelperInvocation shaderTerminateInvocation "
    "subgroupSizeControl computeFullSubgroups synchronization2 textureCompressionASTC_HDR "
    "shaderZeroInitializeWorkgroupMemory dynamicRendering shaderIntegerDotProduct maintenance4 ";

}  // namespace testberth
