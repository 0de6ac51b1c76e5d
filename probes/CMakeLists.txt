# A probe runs inside somebody else's process: it links only the C library, and exports only its entry points.
add_library(probe_headers INTERFACE)
target_include_directories(probe_headers INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(probe_headers SYSTEM INTERFACE ${VULKAN_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})

add_compile_options(-fno-exceptions -fno-rtti -fno-threadsafe-statics -fPIC -fvisibility=hidden)

add_library(device_facts STATIC opencl/device_facts.cpp vulkan/physical_device.cpp)
target_link_libraries(device_facts PUBLIC probe_headers)

# Both layers are one library, so that a process which uses both APIs counts in one place.
add_library(testberth_probe MODULE meter.cpp
  opencl/contexts.cpp opencl/layer.cpp opencl/listing.cpp opencl/memory.cpp
  vulkan/instance_view.cpp vulkan/layer.cpp vulkan/metered_device.cpp vulkan/work.cpp)
target_link_libraries(testberth_probe PRIVATE device_facts)
# nodelete: the loader unloads its layers at each vkDestroyInstance, and the counters must outlive that.
target_link_options(testberth_probe PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--no-undefined,-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(testberth_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR})

configure_file(vulkan/manifest.json ${TESTBERTH_LIB_DIR}/vulkan/implicit_layer.d/testberth.json COPYONLY)
