# One program for each file: bare_loop.c becomes tests/bench/bare_loop in the build folder.
file(GLOB BENCH_SOURCES CONFIGURE_DEPENDS *.c)
foreach(source ${BENCH_SOURCES})
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_link_libraries(${program} perfgate_core ${CMAKE_DL_LIBS})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
