# A probe runs inside somebody else's process: it links only the C library, and exports only its entry points.
add_library(probe_headers INTERFACE)
target_include_directories(probe_headers INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(probe_headers SYSTEM INTERFACE ${VULKAN_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})

if(MSVC)
  add_compile_options(/GR- /Zc:threadSafeInit-)
else()
  add_compile_options(-fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The runner has these too.
add_library(device_facts STATIC opencl/device_facts.cpp vulkan/physical_device.cpp)
target_link_libraries(device_facts PUBLIC probe_headers)
add_library(slot_locks STATIC ${TESTBERTH_SYSTEM}/slot_locks.cpp)
target_link_libraries(slot_locks PRIVATE probe_headers)

# The probes are one library, so that a process which uses several APIs counts in one place.
add_library(testberth_probe SHARED meter.cpp ${TESTBERTH_SYSTEM}/system.cpp
  vulkan/instance_view.cpp vulkan/layer.cpp vulkan/metered_device.cpp vulkan/work.cpp)
target_link_libraries(testberth_probe PRIVATE device_facts slot_locks Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(testberth_probe PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR} RUNTIME_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR})
configure_file(${TESTBERTH_SYSTEM}/manifest.json ${TESTBERTH_LIB_DIR}/vulkan/implicit_layer.d/testberth.json COPYONLY)

if(WIN32)
  target_sources(testberth_probe PRIVATE windows/exports.def)
  set_target_properties(testberth_probe PROPERTIES PREFIX "")
  return()
endif()

target_sources(testberth_probe PRIVATE linux/call_stacks.cpp linux/code_map.cpp linux/stack_walk.cpp
  ../src/platform/linux/descriptor.cpp
  cuda/cards.cpp cuda/contexts.cpp cuda/displacement.cpp cuda/hooks.cpp cuda/memory.cpp cuda/pools.cpp
  cuda/virtual_memory.cpp
  opencl/contexts.cpp opencl/layer.cpp opencl/listing.cpp opencl/memory.cpp)
# nodelete: the loader unloads its layers at each vkDestroyInstance, and the counters must outlive that.
target_link_options(testberth_probe PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--no-undefined,-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/linux/exports.map)

# The fronts depend on a name that only a run's folder of links gives to the driver. An empty library lends it to them.
file(GENERATE OUTPUT no_driver.cpp CONTENT "")
add_library(no_driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/no_driver.cpp)
set_target_properties(no_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.driver)
foreach(level 12 13)
  add_library(testberth_cuda${level} MODULE cuda/front.cpp)
  target_compile_definitions(testberth_cuda${level} PRIVATE TESTBERTH_CUDA_${level})
  target_link_libraries(testberth_cuda${level} PRIVATE probe_headers testberth_probe
    -Wl,--no-as-needed no_driver -Wl,--as-needed)
  # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH. $ORIGIN is the folder of links.
  target_link_options(testberth_cuda${level} PRIVATE -static-libstdc++ -static-libgcc
    LINKER:-soname,libcuda.so.1,-Bsymbolic,--no-undefined,-z,nodelete,--disable-new-dtags)
  set_target_properties(testberth_cuda${level} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
endforeach()
