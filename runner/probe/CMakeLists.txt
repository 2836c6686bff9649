# Builds the probe alone, for another machine. It needs nothing but a C compiler and libc:
#   cmake -S runner/probe -B out -DCMAKE_TOOLCHAIN_FILE=$NDK/build/cmake/android.toolchain.cmake \
#         -DANDROID_ABI=arm64-v8a -DANDROID_PLATFORM=android-24
cmake_minimum_required(VERSION 3.18)
project(perfgate_probe LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

get_filename_component(ROOT ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
file(GLOB PROBE_SOURCES CONFIGURE_DEPENDS *.c)
include(${ROOT}/base/plain.cmake)
include(${ROOT}/runner/agent/sources.cmake)
if(NOT ANDROID)
  list(APPEND PLAIN_SOURCES ${AGENT_SOURCES})
endif()
list(TRANSFORM PLAIN_SOURCES PREPEND ${ROOT}/)

add_executable(perfgate-probe ${PROBE_SOURCES} ${PLAIN_SOURCES})
set_target_properties(perfgate-probe PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
target_include_directories(perfgate-probe PRIVATE ${ROOT})
target_compile_definitions(perfgate-probe PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
# No -Werror: a newer compiler's new warning must not stop a user's build.
target_compile_options(perfgate-probe PRIVATE -Wall -Wextra -Werror=implicit-function-declaration)
target_link_libraries(perfgate-probe PRIVATE m ${CMAKE_DL_LIBS})
if(ANDROID)
  # Phones with 16 KiB pages refuse a program that is aligned for less, as older NDKs make it.
  target_link_options(perfgate-probe PRIVATE LINKER:-z,max-page-size=16384)
else()
  # Before glibc 2.34, timers and threads are libraries of their own.
  target_link_libraries(perfgate-probe PRIVATE rt pthread)
endif()
