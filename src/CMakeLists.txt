# One target for each room. Arrows point one way: a room may include only the rooms that it USES, and theirs.
function(room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" "SOURCES;USES;LIBRARIES")
  list(TRANSFORM room_SOURCES PREPEND ${name}/)
  list(TRANSFORM room_USES PREPEND testberth_)
  add_library(testberth_${name} STATIC ${room_SOURCES})
  target_link_libraries(testberth_${name} PUBLIC ${room_USES} ${room_LIBRARIES})
  set_target_properties(testberth_${name} PROPERTIES UNITY_BUILD ${TESTBERTH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(NOT TESTBERTH_UNITY)
    if(name STREQUAL core)
      target_precompile_headers(testberth_core PRIVATE ${TESTBERTH_COMMON_HEADERS})
    else()
      target_precompile_headers(testberth_${name} REUSE_FROM testberth_core)
    endif()
  endif()
endfunction()
include(embed.cmake)

if(TESTBERTH_SELF_CONTAINED)
  # Their symbols stay hidden, so that a driver which berth-survey loads keeps to its own C++ library.
  add_link_options(-static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
endif()

link_libraries(Threads::Threads ${CMAKE_DL_LIBS})  # before glibc 2.34 these are libraries of their own

room(core LIBRARIES lib::fmt tl::expected
  SOURCES regex.cpp regex_captures.cpp regex_matcher.cpp regex_nfa.cpp requirement.cpp run_record.cpp text.cpp
          units.cpp)
target_include_directories(testberth_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
if(TESTBERTH_SANITIZE)
  target_compile_options(testberth_core PUBLIC -fsanitize=${TESTBERTH_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(testberth_core PUBLIC -fsanitize=${TESTBERTH_SANITIZE})
endif()

room(os USES core
  SOURCES capture.cpp files.cpp process_tree.cpp scratch_folder.cpp spawn.cpp)
room(plan USES core
  SOURCES admission.cpp batches.cpp disturbance.cpp eviction.cpp exposure.cpp growth.cpp incidents.cpp leftovers.cpp
          need.cpp newcomers.cpp order.cpp outlook.cpp packing.cpp placement.cpp planner.cpp rerun_rule.cpp
          resource_groups.cpp room.cpp settlement.cpp stakes.cpp stalls.cpp state.cpp trials.cpp turns.cpp)
room(judge USES core
  SOURCES activity.cpp blame.cpp budgets.cpp cases.cpp cause_rules.cpp complaints.cpp cuda_errors.cpp evidence.cpp
          fallbacks.cpp figures.cpp findings.cpp gpu_findings.cpp line_reader.cpp log_keeper.cpp log_marks.cpp
          log_reader.cpp output_match.cpp printed_failures.cpp rerun_findings.cpp verdict.cpp word_index.cpp)
embed(judge built_in_rules.h built_in_rules causes.rules)
room(suite USES os LIBRARIES nlohmann_json::nlohmann_json lib::toml
  SOURCES budget_keys.cpp build_tree.cpp cmake_values.cpp compile_line.cpp condition.cpp ctest_reader.cpp
          declarations.cpp dependencies.cpp discovery.cpp expansion.cpp expression.cpp index_filter.cpp
          native_reader.cpp path_pattern.cpp preset_graph.cpp presets.cpp properties.cpp resource_files.cpp script.cpp
          selection.cpp settings.cpp split.cpp suite.cpp test_keys.cpp toml_limits.cpp variables.cpp)
room(devices USES os LIBRARIES device_facts nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
  SOURCES amd.cpp attribution.cpp cuda_driver.cpp description.cpp device_list.cpp drm.cpp drm_client.cpp
          gpu_nodes.cpp hidden_memory.cpp host_memory.cpp intel.cpp inventory.cpp listing_cache.cpp nvml.cpp opencl.cpp
          process_owners.cpp survey.cpp survey_protocol.cpp visibility.cpp vulkan.cpp vulkan_features.cpp)
room(ledger USES os
  SOURCES ledger.cpp page.cpp)
room(process USES os LIBRARIES Threads::Threads
  SOURCES cpu_sampler.cpp event_loop.cpp shepherds.cpp stacks.cpp tree_sampler.cpp)
room(history USES os LIBRARIES lib::sqlite
  SOURCES database.cpp file_update.cpp history.cpp history_file.cpp lesson.cpp rounding.cpp run_lines.cpp sample.cpp
          schema.cpp)
room(journal USES os LIBRARIES nlohmann_json::nlohmann_json
  SOURCES codec.cpp job_log.cpp journal.cpp)
room(report USES os LIBRARIES nlohmann_json::nlohmann_json lib::xml
  SOURCES answer.cpp attempt_log.cpp budget_proposal.cpp command_console.cpp console.cpp ctest_console.cpp
          ctest_resources.cpp ctest_words.cpp dashboard_xml.cpp device_report.cpp explanation.cpp failure.cpp
          github.cpp history_tables.cpp json_listing.cpp json_report.cpp json_text.cpp junit.cpp kept_output.cpp
          listing.cpp live_console.cpp live_frame.cpp log_excerpt.cpp memory_summary.cpp notices.cpp page.cpp
          page_details.cpp spans.cpp status_report.cpp style.cpp testing_files.cpp time_summary.cpp trace.cpp xml.cpp)
embed(report page_files.h page_template page/page.html)
embed(report page_files.h page_style page/page.css)
embed(report page_files.h page_script page/text.js page/data.js page/answer.js page/lanes.js page/painter.js
      page/timeline.js page/tables.js page/charts.js page/details.js page/main.js)
room(attempt USES devices process judge suite
  SOURCES attempt.cpp attempts.cpp batch.cpp compile.cpp cuda_front.cpp device_account.cpp diagnosis.cpp
          frameworks.cpp gpu_view.cpp launch.cpp lease.cpp output.cpp preflight.cpp probe_server.cpp
          test_environment.cpp watched_use.cpp)
room(run USES attempt devices history journal ledger plan report suite
  SOURCES archive.cpp commons.cpp gpu_watch.cpp installation.cpp machine.cpp run_folder.cpp runner.cpp throttle.cpp)
room(cluster USES run
  SOURCES allocation.cpp chronicle.cpp dispatcher.cpp mailbox.cpp merge.cpp merger.cpp remote.cpp shards.cpp slurm.cpp
          submitter.cpp ties.cpp weights.cpp worker.cpp)
room(cli USES cluster
  SOURCES budget_check.cpp budget_command.cpp build_record.cpp cluster_commands.cpp commands.cpp deadline.cpp
          explain.cpp flag_values.cpp flags.cpp github_actions.cpp hand_over.cpp help.cpp history_command.cpp
          history_transfer.cpp job.cpp machine_commands.cpp options.cpp places.cpp preparation.cpp records.cpp
          report_command.cpp reports.cpp run_command.cpp subcommands.cpp terminal.cpp timelines.cpp wrappers.cpp)
configure_file(attempt/vk_layer_settings.txt ${TESTBERTH_LIB_DIR}/vulkan/vk_layer_settings.txt COPYONLY)
target_include_directories(testberth_process SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_compile_definitions(testberth_cli PUBLIC TESTBERTH_VERSION="${PROJECT_VERSION}")

# From sources and not from the rooms, so that it is never sanitized: its children start on a stack of its own making,
# and inherit its size as their least peak.
add_executable(berth-shepherd process/shepherd_main.cpp os/files.cpp os/process_tree.cpp core/text.cpp)
target_include_directories(berth-shepherd PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(berth-shepherd PRIVATE lib::fmt tl::expected)

add_executable(berth-survey devices/survey_main.cpp)
target_link_libraries(berth-survey PRIVATE testberth_devices)
set_target_properties(berth-shepherd berth-survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TESTBERTH_LIB_DIR})

add_executable(testberth cli/main.cpp)
target_link_libraries(testberth PRIVATE testberth_cli)
set_target_properties(testberth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TESTBERTH_BIN_DIR})
add_dependencies(testberth berth-shepherd berth-survey testberth_cuda12 testberth_cuda13)

add_executable(berth-manual cli/manual_main.cpp)
target_link_libraries(berth-manual PRIVATE testberth_cli)
add_custom_command(TARGET berth-manual POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${TESTBERTH_MANUAL_DIR} COMMAND berth-manual ${TESTBERTH_MANUAL_DIR} VERBATIM)
