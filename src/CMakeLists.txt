include(embed.cmake)
include(room.cmake)

if(TESTBERTH_SELF_CONTAINED AND LINUX)
  # Their symbols stay hidden, so that a driver which berth-survey loads keeps to its own C++ library.
  add_link_options(-static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
endif()

link_libraries(Threads::Threads ${CMAKE_DL_LIBS})  # before glibc 2.34 these are libraries of their own

room(base LIBRARIES lib::fmt tl::expected)
room(model USES base)
room(platform USES base NATIVE ${TESTBERTH_SYSTEM} LIBRARIES slot_locks)

# These do no I/O and read no clock.
room(schedule USES model)
room(explain USES model)
room(judge USES explain)
room(findings USES model)
room(budgets USES model)
room(inquiry USES model)

room(suite USES model platform LIBRARIES nlohmann_json::nlohmann_json lib::toml)
room(cases USES suite)
room(devices USES model platform NATIVE back_ends SUBFOLDERS back_ends/${TESTBERTH_SYSTEM}
  LIBRARIES device_facts nlohmann_json::nlohmann_json)
room(ledger USES model platform)
room(history USES model platform LIBRARIES lib::sqlite)
room(journal USES model platform LIBRARIES nlohmann_json::nlohmann_json)
room(report USES model platform LIBRARIES nlohmann_json::nlohmann_json lib::xml)

room(compare USES journal report suite)
room(replay USES history schedule)
room(sources USES cases report SUBFOLDERS commands ctest meson pytest)
room(attempt USES cases devices judge)
room(run USES attempt history journal ledger report schedule)
room(shards USES journal suite)
if(LINUX)
  room(slurm USES run shards NATIVE .)
else()
  room(slurm USES run shards ONLY absent)
endif()
room(app USES budgets compare findings inquiry replay slurm sources)
room(cli USES app)

target_include_directories(testberth_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
if(TESTBERTH_SANITIZE)
  target_compile_options(testberth_base PUBLIC -fsanitize=${TESTBERTH_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(testberth_base PUBLIC -fsanitize=${TESTBERTH_SANITIZE})
endif()
target_include_directories(testberth_platform SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_include_directories(testberth_platform PUBLIC ${PROJECT_SOURCE_DIR})  # for the protocol in probes/
target_compile_definitions(testberth_sources PUBLIC TESTBERTH_VERSION="${PROJECT_VERSION}")

embed(explain built_in_rules.h built_in_rules causes.rules)
embed(report page_files.h page_template page/page.html)
embed(report page_files.h page_style page/page.css)
embed(report page_files.h page_script page/text.js page/data.js page/address.js page/answer.js page/changes.js
      page/lanes.js page/marks.js page/painter.js page/picking.js page/timeline.js page/table.js page/tables.js
      page/charts.js page/neighbours.js page/allocations.js page/details.js page/main.js)
configure_file(attempt/vk_layer_settings.txt ${TESTBERTH_LIB_DIR}/vulkan/vk_layer_settings.txt COPYONLY)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/python/*.py)
foreach(script IN LISTS scripts)
  configure_file(${PROJECT_SOURCE_DIR}/${script} ${TESTBERTH_LIB_DIR}/${script} COPYONLY)
endforeach()

add_executable(berth-survey devices/back_ends/helper_main.cpp)
target_link_libraries(berth-survey PRIVATE testberth_devices)
set_target_properties(berth-survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR})

add_executable(testberth cli/main.cpp)
target_link_libraries(testberth PRIVATE testberth_cli)
set_target_properties(testberth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TESTBERTH_BIN_DIR})
add_dependencies(testberth berth-survey testberth_probe)

if(WIN32)
  target_link_libraries(testberth_platform PUBLIC iphlpapi psapi ws2_32)
  speak_utf8(berth-survey)
  speak_utf8(testberth)
  return()
endif()

# From sources and not from the rooms, so that it is never sanitized: its children start on a stack of its own making,
# and inherit its size as their least peak.
add_executable(berth-shepherd base/text.cpp platform/linux/descriptor.cpp platform/files.cpp platform/linux/files.cpp
  platform/linux/proc.cpp platform/linux/shepherd_main.cpp)
target_include_directories(berth-shepherd PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(berth-shepherd PRIVATE lib::fmt tl::expected)
set_target_properties(berth-shepherd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR})
add_dependencies(testberth berth-shepherd testberth_cuda12 testberth_cuda13)

add_executable(berth-manual cli/manual_main.cpp)
target_link_libraries(berth-manual PRIVATE testberth_cli)
add_custom_command(TARGET berth-manual POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${TESTBERTH_MANUAL_DIR} COMMAND berth-manual ${TESTBERTH_MANUAL_DIR} VERBATIM)
