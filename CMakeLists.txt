cmake_minimum_required(VERSION 3.18)
project(perfgate VERSION 0.2.0 LANGUAGES C)

option(PERFGATE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PERFGATE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(PERFGATE_TESTS "Build the tests and benchmarks (needs Check)" OFF)
option(PERFGATE_WARNINGS_AS_ERRORS "Stop at a compiler warning" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 PERFGATE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla)
if(PERFGATE_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(PERFGATE_SANITIZE OR PERFGATE_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g -O1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(PERFGATE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  yaml-0.1 libprotobuf-c libpcre2-8 libcurl jansson libcrypto libzip zlib libzstd
                  sqlite3 libmicrohttpd>=0.9.73)
find_program(PROTOC_C protoc-c REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED) # libcsv has no pkg-config file

# A new file in a folder is picked up by the next build.
function(sources_under variable)
  list(TRANSFORM ARGN APPEND "/*.c")
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

include(base/plain.cmake)
# perfgate and the unit tests use these parts of the probe too.
list(APPEND PLAIN_SOURCES runner/probe/delay.c runner/probe/executorch_bundle.c runner/probe/inputs.c
     runner/probe/offspring.c runner/probe/protocol.c runner/probe/settings.c)
add_library(perfgate_plain STATIC ${PLAIN_SOURCES})
target_link_libraries(perfgate_plain PUBLIC m)

include(runner/agent/sources.cmake)
add_library(perfgate_agent STATIC ${AGENT_SOURCES})
target_link_libraries(perfgate_agent PUBLIC perfgate_plain)

sources_under(PROBE_SOURCES runner/probe)
list(REMOVE_ITEM PROBE_SOURCES ${PLAIN_SOURCES})
add_executable(perfgate-probe ${PROBE_SOURCES})
# Before glibc 2.34, timers and threads are libraries of their own.
target_link_libraries(perfgate-probe perfgate_agent ${CMAKE_DL_LIBS} rt Threads::Threads)

set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(GLOB PROTOS CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} formats/*.proto)
list(TRANSFORM PROTOS REPLACE "(.*)\\.proto" "${GENERATED}/\\1.pb-c.c" OUTPUT_VARIABLE PROTO_SOURCES)
add_custom_command(OUTPUT ${PROTO_SOURCES} DEPENDS ${PROTOS} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                   COMMAND ${PROTOC_C} --c_out=${GENERATED} ${PROTOS})

include(reports/html/embed.cmake)

sources_under(CORE_SOURCES base records runner analyzers reports workflow)
list(REMOVE_ITEM CORE_SOURCES ${PLAIN_SOURCES} ${AGENT_SOURCES} ${PROBE_SOURCES})
add_library(perfgate_core STATIC ${CORE_SOURCES} ${PROTO_SOURCES} ${HTML_ASSETS})
target_link_libraries(perfgate_core PUBLIC perfgate_agent PkgConfig::LIBRARIES ${CSV_LIBRARY} Threads::Threads)

sources_under(CLI_SOURCES cli)
list(REMOVE_ITEM CLI_SOURCES cli/main.c)
add_library(perfgate_commands STATIC ${CLI_SOURCES})
target_link_libraries(perfgate_commands PUBLIC perfgate_core)

add_executable(perfgate cli/main.c)
target_link_libraries(perfgate perfgate_commands)
add_dependencies(perfgate perfgate-probe)

include(runner/probe/carried.cmake)
include(packaging/packaging.cmake)

if(PERFGATE_TESTS OR PERFGATE_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
