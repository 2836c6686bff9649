# The agent goes into the probe, and its watcher and frames into perfgate too.
include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
add_library(perfgate_agent STATIC ${AGENT_SOURCES})
target_link_libraries(perfgate_agent PUBLIC perfgate_plain)

# Beside the rest of the probe's source, for a board that perfgate has no probe for.
include(GNUInstallDirs)
list(TRANSFORM AGENT_SOURCES REPLACE "\\.c$" ".h" OUTPUT_VARIABLE AGENT_HEADERS)
foreach(file ${AGENT_SOURCES} ${AGENT_HEADERS} runner/agent/sources.cmake)
  get_filename_component(folder ${file} DIRECTORY)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/perfgate/probe-source/${folder})
endforeach()
