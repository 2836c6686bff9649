if(PERFGATE_TESTS)
  pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

  file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c)
  add_library(perfgate_test_support STATIC ${SUPPORT_SOURCES})
  target_link_libraries(perfgate_test_support PUBLIC perfgate_core PkgConfig::CHECK)
  target_compile_definitions(perfgate_test_support PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  target_compile_definitions(perfgate_test_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

  # One program for each file: base/span_test.c is the CTest test "unit/base/span".
  file(GLOB_RECURSE UNIT_TESTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
  foreach(source ${UNIT_TESTS})
    string(REGEX REPLACE "_test\\.c$" "" name ${source})
    string(REPLACE "/" "_" program ${name}_test)
    add_executable(${program} ${source})
    target_link_libraries(${program} perfgate_test_support)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME unit/${name} COMMAND ${program})
    set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 600)
  endforeach()

  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/bench/CMakeLists.txt)
    add_subdirectory(bench)
  endif()
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/CMakeLists.txt)
  add_subdirectory(fuzz)
endif()
