# Builds the probe for phones and boards with clang and lld alone, and puts the results into
# perfgate_core. There they reach every package, and no packaging tool takes them for the host's.
set(ANDROID_API_LEVEL 24)
set(CARRIED_PARTS ${CMAKE_CURRENT_LIST_DIR})
set(CARRIED_OUT ${PROJECT_BINARY_DIR}/probes)
file(GLOB PROBE_HEADERS CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     base/*.h formats/*.h formats/inner/*.h runner/probe/*.h)
list(TRANSFORM AGENT_SOURCES REPLACE "\\.c$" ".h" OUTPUT_VARIABLE AGENT_HEADERS)
list(APPEND PROBE_HEADERS ${AGENT_HEADERS})

# A header of ours comes before every source, so these only have to exist.
foreach(name ctype dirent dlfcn errno fcntl fnmatch ftw inttypes linux/futex linux/perf_event math
        poll pthread sched signal stdio stdlib string sys/mman sys/prctl sys/resource
        sys/socket sys/stat sys/syscall sys/types sys/utsname sys/wait termios time unistd)
  file(CONFIGURE OUTPUT ${CARRIED_OUT}/include/${name}.h CONTENT "")
endforeach()

# The names that FOLDER/imports.txt lists for the libraries that match a pattern.
function(read_imports variable folder pattern)
  set(list ${CARRIED_PARTS}/${folder}/imports.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} lines REGEX "^${pattern}\\.so:")
  string(REGEX REPLACE "[a-z]+\\.so:" "" lines "${lines}")
  string(REGEX MATCHALL "[^ ;]+" names "${lines}")
  set(${variable} ${names} PARENT_SCOPE)
endfunction()

# These two take `platform` and `target` from their caller.

# add_stub(SONAME VERSION_SCRIPT [NAME...]) adds an empty library to link against to `stubs`.
function(add_stub soname versions)
  set(stub ${CARRIED_OUT}/${platform}/${soname})
  list(TRANSFORM ARGN REPLACE ".+" ".globl \\0\n\\0: nop\n")
  string(JOIN "" labels ${ARGN})
  file(CONFIGURE OUTPUT ${stub}.s CONTENT "${labels}")
  file(CONFIGURE OUTPUT ${stub}.versions CONTENT "${versions}")
  add_custom_command(OUTPUT ${stub} DEPENDS ${stub}.s ${stub}.versions VERBATIM
                     COMMAND ${CARRIED_CLANG} --target=${target} -fuse-ld=lld -nostdlib -shared
                             -Wl,-soname,${soname},--version-script,${stub}.versions ${stub}.s
                             -o ${stub})
  set(stubs ${stubs} ${stub} PARENT_SCOPE)
endfunction()

# add_probe(HEADER OWN_SOURCES PAGE_BYTES [COMPILER_OPTION...]) makes PLATFORM/perfgate-probe.
function(add_probe header own_sources page_bytes)
  set(out ${CARRIED_OUT}/${platform})
  set(clang ${CARRIED_CLANG} --target=${target})
  set(options -std=c11 -O2 -fPIE -Wall -Wextra -Werror=implicit-function-declaration ${ARGN}
      -I${PROJECT_SOURCE_DIR} -nostdlibinc -isystem ${CARRIED_OUT}/include)
  if(target MATCHES "^aarch64")
    # Outline atomics would need the compiler's runtime for that machine.
    list(APPEND options -mno-outline-atomics)
  endif()
  if(PERFGATE_WARNINGS_AS_ERRORS)
    list(APPEND options -Werror)
  endif()

  set(objects)
  foreach(source ${PROBE_SOURCES} ${PLAIN_SOURCES} ${own_sources})
    string(MAKE_C_IDENTIFIER ${source} name)
    set(prelude)
    if(source MATCHES "\\.c$")
      set(prelude -include ${CARRIED_PARTS}/${header})
    endif()
    add_custom_command(OUTPUT ${out}/${name}.o VERBATIM
                       DEPENDS ${source} ${PROBE_HEADERS} ${CARRIED_PARTS}/android/bionic.h
                               ${CARRIED_PARTS}/${header}
                       COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${clang} ${options} ${prelude}
                               -c ${PROJECT_SOURCE_DIR}/${source} -o ${out}/${name}.o)
    list(APPEND objects ${out}/${name}.o)
  endforeach()
  # With common-page-size too, lld 14 lets RELRO reach past its segment, and Bionic refuses that.
  add_custom_command(OUTPUT ${out}/perfgate-probe DEPENDS ${objects} ${stubs} VERBATIM
                     COMMAND ${clang} -fuse-ld=lld -nostdlib -pie ${objects} ${stubs}
                             -Wl,-z,max-page-size=${page_bytes},-z,now,-z,relro,--no-undefined
                             -o ${out}/perfgate-probe)
endfunction()

set(NO_VERSIONS "{};")

function(add_android_probe platform processor)
  set(target ${processor}-linux-android${ANDROID_API_LEVEL})
  foreach(library libc libdl libm)
    read_imports(names android ${library})
    add_stub(${library}.so "${NO_VERSIONS}" ${names})
  endforeach()
  add_probe(android/bionic.h runner/probe/android/start.S 16384 -DAPI_LEVEL=${ANDROID_API_LEVEL})
endfunction()

# A name with no version gets glibc's oldest of that name, from whichever library has it, and so the
# probe loads on any glibc from 2.17. On x86-64 a few of the oldest take other arguments.
function(add_linux_probe processor)
  set(platform linux-${processor})
  set(target ${processor}-linux-gnu)
  set(timers timer_create timer_delete timer_settime)
  set(libc_versions "${NO_VERSIONS}")
  set(librt_versions "${NO_VERSIONS}")
  if(processor STREQUAL x86_64)
    set(libc_versions "GLIBC_2.3 { realpath; }; GLIBC_2.3.3 { nftw; }; GLIBC_2.14 { memcpy; };
                       GLIBC_2.3.4 { sched_getaffinity; sched_setaffinity; };")
    set(librt_versions "GLIBC_2.3.3 { timer_*; };")
  endif()
  read_imports(names android "[a-z]+")
  read_imports(own_names linux "[a-z]+")
  list(REMOVE_ITEM names ${timers})
  add_stub(libc.so.6 "${libc_versions}" ${names} ${own_names})
  add_stub(librt.so.1 "${librt_versions}" ${timers})
  foreach(soname libdl.so.2 libm.so.6 libpthread.so.0)
    add_stub(${soname} "${NO_VERSIONS}")
  endforeach()
  add_probe(linux/glibc.h "runner/probe/linux/start.S;${AGENT_SOURCES}" 65536
            -fno-builtin-bcmp -fno-math-errno)
endfunction()

set(CARRIED_PLATFORMS)
find_program(CARRIED_CLANG clang)
find_program(CARRIED_LLD ld.lld)
if(CARRIED_CLANG AND CARRIED_LLD)
  add_android_probe(arm64-v8a aarch64)
  add_android_probe(x86_64 x86_64)
  add_linux_probe(aarch64)
  add_linux_probe(x86_64)
  set(CARRIED_PLATFORMS arm64-v8a x86_64 linux-aarch64 linux-x86_64)
else()
  message(WARNING "Without clang and lld, this perfgate will have no probes for phones and boards")
endif()
list(TRANSFORM CARRIED_PLATFORMS REPLACE ".+" "${CARRIED_OUT}/\\0/perfgate-probe"
     OUTPUT_VARIABLE CARRIED_PROGRAMS)
add_custom_command(OUTPUT ${GENERATED}/carried_probes.c VERBATIM
                   DEPENDS ${CARRIED_PROGRAMS} ${CARRIED_PARTS}/embed.cmake
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${GENERATED}/carried_probes.c
                           -DFOLDER=${CARRIED_OUT} "-DPLATFORMS=${CARRIED_PLATFORMS}"
                           -P ${CARRIED_PARTS}/embed.cmake)
target_sources(perfgate_core PRIVATE ${GENERATED}/carried_probes.c)

# For any other platform, a package's user needs the source that matches it.
include(GNUInstallDirs)
foreach(file ${PROBE_SOURCES} ${PLAIN_SOURCES} ${AGENT_SOURCES} ${PROBE_HEADERS} base/plain.cmake
        runner/agent/sources.cmake runner/probe/CMakeLists.txt)
  get_filename_component(folder ${file} DIRECTORY)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/perfgate/probe-source/${folder})
endforeach()
