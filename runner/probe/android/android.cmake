# Builds the probe for Android with clang and lld alone, and puts the results into perfgate_core.
# There they reach every package, and no packaging tool takes them for programs of the host.
set(ANDROID_API_LEVEL 24)
set(ANDROID_PARTS ${CMAKE_CURRENT_LIST_DIR})
set(ANDROID_OUT ${PROJECT_BINARY_DIR}/android)
set(ANDROID_LIBRARIES libc.so libdl.so libm.so)
set(ANDROID_PROBES ${GENERATED}/android_probes.c)
file(GLOB ANDROID_OWN_HEADERS CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     base/*.h formats/*.h runner/probe/*.h)

# bionic.h comes before every source, so these only have to exist.
foreach(name ctype dirent dlfcn errno fcntl fnmatch ftw inttypes linux/futex math poll pthread sched
        signal stdio stdlib string sys/mman sys/prctl sys/resource sys/socket sys/stat sys/syscall
        sys/types sys/wait termios time unistd)
  file(CONFIGURE OUTPUT ${ANDROID_OUT}/include/${name}.h CONTENT "")
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ANDROID_PARTS}/imports.txt)
foreach(library ${ANDROID_LIBRARIES})
  file(STRINGS ${ANDROID_PARTS}/imports.txt lines REGEX "^${library}:")
  string(REGEX REPLACE "${library}:|;" "" names "${lines}")
  string(REGEX REPLACE " +([^ ]+)" ".globl \\1\n\\1: nop\n" labels "${names}")
  file(CONFIGURE OUTPUT ${ANDROID_OUT}/${library}.s CONTENT "${labels}")
endforeach()

# add_android_probe(ABI PROCESSOR [COMPILER_OPTION...]) makes android/ABI/perfgate-probe.
function(add_android_probe abi processor)
  set(out ${ANDROID_OUT}/${abi})
  set(clang ${ANDROID_CLANG} --target=${processor}-linux-android${ANDROID_API_LEVEL})
  set(link ${clang} -fuse-ld=lld -nostdlib)
  set(options -std=c11 -O2 -fPIE -Wall -Wextra -Werror=implicit-function-declaration ${ARGN}
      -DAPI_LEVEL=${ANDROID_API_LEVEL} -I${PROJECT_SOURCE_DIR} -nostdlibinc
      -isystem ${ANDROID_OUT}/include)
  if(PERFGATE_WARNINGS_AS_ERRORS)
    list(APPEND options -Werror)
  endif()
  file(MAKE_DIRECTORY ${out})

  set(parts)
  foreach(source ${PROBE_SOURCES} ${PLAIN_SOURCES} runner/probe/android/start.S)
    string(MAKE_C_IDENTIFIER ${source} name)
    set(prelude)
    if(source MATCHES "\\.c$")
      set(prelude -include ${ANDROID_PARTS}/bionic.h)
    endif()
    add_custom_command(OUTPUT ${out}/${name}.o VERBATIM
                       DEPENDS ${source} ${ANDROID_OWN_HEADERS} ${ANDROID_PARTS}/bionic.h
                       COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${clang} ${options} ${prelude}
                               -c ${PROJECT_SOURCE_DIR}/${source} -o ${out}/${name}.o)
    list(APPEND parts ${out}/${name}.o)
  endforeach()
  foreach(library ${ANDROID_LIBRARIES})
    add_custom_command(OUTPUT ${out}/${library} DEPENDS ${ANDROID_OUT}/${library}.s VERBATIM
                       COMMAND ${link} -shared -Wl,-soname,${library} ${ANDROID_OUT}/${library}.s
                               -o ${out}/${library})
    list(APPEND parts ${out}/${library})
  endforeach()
  # Phones with 16 KiB pages need the first. With common-page-size too, lld 14 lets RELRO reach past
  # its segment, and Bionic refuses the program.
  add_custom_command(OUTPUT ${out}/perfgate-probe DEPENDS ${parts} VERBATIM
                     COMMAND ${link} -Wl,-z,max-page-size=16384,-z,now,-z,relro,--no-undefined
                             -pie ${parts} -o ${out}/perfgate-probe)
endfunction()

set(ANDROID_ABIS)
find_program(ANDROID_CLANG clang)
find_program(ANDROID_LLD ld.lld)
if(ANDROID_CLANG AND ANDROID_LLD)
  # Outline atomics would need the NDK's compiler runtime.
  add_android_probe(arm64-v8a aarch64 -mno-outline-atomics)
  add_android_probe(x86_64 x86_64)
  set(ANDROID_ABIS arm64-v8a x86_64)
else()
  message(WARNING "Without clang and lld, this perfgate will have no probe for Android phones")
endif()
list(TRANSFORM ANDROID_ABIS REPLACE ".+" "${ANDROID_OUT}/\\0/perfgate-probe"
     OUTPUT_VARIABLE ANDROID_PROGRAMS)
add_custom_command(OUTPUT ${ANDROID_PROBES} VERBATIM
                   DEPENDS ${ANDROID_PROGRAMS} ${ANDROID_PARTS}/embed.cmake
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${ANDROID_PROBES} -DFOLDER=${ANDROID_OUT}
                           "-DABIS=${ANDROID_ABIS}" -P ${ANDROID_PARTS}/embed.cmake)
target_sources(perfgate_core PRIVATE ${ANDROID_PROBES})

# For any other ABI, a package's user needs the source that matches it.
include(GNUInstallDirs)
foreach(file ${PROBE_SOURCES} ${PLAIN_SOURCES} ${ANDROID_OWN_HEADERS} base/plain.cmake
        runner/probe/CMakeLists.txt)
  get_filename_component(folder ${file} DIRECTORY)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/perfgate/probe-source/${folder})
endforeach()
