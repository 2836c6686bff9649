set(FIXTURES ${PROJECT_SOURCE_DIR}/tests/fixtures)

# fuzz_target(NAME SOURCES file... [DEFINE definition...] [SEEDS pattern...])
# The seeds are the folder of tests/fixtures/ with the same name, unless they are given.
function(fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;DEFINE;SEEDS")
  if(PERFGATE_FUZZ)
    add_executable(fuzz_${name} ${given_SOURCES} ../support/reading.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    if(NOT given_SEEDS)
      set(given_SEEDS ${name}/*)
    endif()
    list(TRANSFORM given_SEEDS PREPEND ${FIXTURES}/)
    file(GLOB seeds ${given_SEEDS})
    foreach(seed ${seeds})
      file(SHA1 ${seed} hash)
      configure_file(${seed} ${PROJECT_BINARY_DIR}/seeds/${name}/${hash} COPYONLY)
    endforeach()
  else()
    add_library(fuzz_${name} OBJECT ${given_SOURCES})
  endif()
  target_link_libraries(fuzz_${name} perfgate_commands)
  target_compile_definitions(fuzz_${name} PRIVATE ${given_DEFINE} FIXTURES="${FIXTURES}")
endfunction()

# saved_file_target(NAME FILE COMMANDS [SEED_PATTERN...]). The default seed is the released file.
function(saved_file_target name file commands)
  set(seeds ${ARGN})
  if(NOT seeds)
    set(seeds released/1/${file})
  endif()
  fuzz_target(${name} SOURCES saved_file.c json_mutator.c SEEDS ${seeds}
              DEFINE FILE_NAME="${file}" COMMANDS="${commands}")
endfunction()

# Without PERFGATE_FUZZ one target of each source is compiled, which keeps it building and linted.
fuzz_target(arrays SOURCES arrays.c ../../runner/probe/sample_pack.c SEEDS arrays/* values/*.npy)
fuzz_target(baseline_alone SOURCES baseline_alone.c json_mutator.c
            SEEDS released/1/baseline.json baseline/*)
fuzz_target(config SOURCES config.c SEEDS config/* ../../configs/*.yaml)
fuzz_target(containers SOURCES recording.c)
fuzz_target(etdump SOURCES profile.c DEFINE FORMAT=etdump_format)
fuzz_target(phone_answers SOURCES phone_answers.c)
fuzz_target(phone_session SOURCES phone_session.c line_mutator.c)
fuzz_target(board_answers SOURCES board_answers.c line_mutator.c)
fuzz_target(agent_news SOURCES agent_news.c line_mutator.c)
fuzz_target(protocol SOURCES protocol.c)
fuzz_target(result_alone SOURCES result_alone.c json_mutator.c SEEDS released/1/run/result.json)
fuzz_target(tflite SOURCES model.c)
# A zip's checksums would stop nearly every change before it reached an ETRecord's JSON.
fuzz_target(torch_graph SOURCES torch_graph.c)
fuzz_target(trim_containers SOURCES trim.c SEEDS containers/*)
fuzz_target(values SOURCES values.c)
set(again "&report out --out out/again")
string(JOIN "|" commands
  "report run --out out" "${again}"
  "compare released/run run --out out" "${again}" "compare run released/run"
  "accept run --out out/b.json" "&analyze released/run --baseline out/b.json"
  "history add run --db out/h.db" "&history trends --db out/h.db --html out/trends.html")
saved_file_target(result run/result.json "${commands}")
if(NOT PERFGATE_FUZZ)
  return()
endif()

target_link_options(fuzz_phone_session PRIVATE LINKER:--wrap=link_do,--wrap=link_command)

foreach(name perfetto systrace systrace_html chrome_json)
  fuzz_target(${name} SOURCES recording.c DEFINE "FORMAT=.trace=&${name}_format")
  fuzz_target(trim_${name} SOURCES trim.c SEEDS ${name}/*)
endforeach()
foreach(name benchmark_log benchmark_proto qnn llama_bench executorch_stats litert_lm)
  fuzz_target(${name} SOURCES recording.c DEFINE "FORMAT=.profile=&${name}_format")
endforeach()
foreach(name onnxruntime_log vela_log times)
  fuzz_target(${name} SOURCES recording.c line_mutator.c DEFINE "FORMAT=.profile=&${name}_format")
endforeach()
fuzz_target(two_logs SOURCES saved_file.c line_mutator.c
            SEEDS benchmark_log/* onnxruntime_log/* vela_log/* times/* qnn/*
            DEFINE FILE_NAME="new" OLD_NAME="old"
                   COMMANDS="analyze new --against old --out out|${again}")
foreach(name onnxruntime vela)
  fuzz_target(${name} SOURCES profile.c DEFINE FORMAT=${name}_format)
endforeach()
foreach(name pte tosa vgf etrecord onnx gguf)
  fuzz_target(${name} SOURCES model.c)
endforeach()

saved_file_target(manifest run/run.json "analyze run --out out|${again}")
file(GLOB paired_case RELATIVE ${FIXTURES}/released/1 ${FIXTURES}/released/1/run/cases/paired_*)
saved_file_target(case ${paired_case}/case.json "analyze run --out out|${again}")
saved_file_target(samples ${paired_case}/samples.json "analyze run --out out|${again}")
string(JOIN "|" commands
  "analyze run --baseline baseline.json --out out" "${again}"
  "accept run --baseline baseline.json" "&analyze run --baseline baseline.json")
saved_file_target(baseline baseline.json "${commands}" released/1/baseline.json baseline/*)
saved_file_target(other_results other.json "compare other.json other.json --out out|${again}"
  other_results/* llama_bench/* executorch_stats/* litert_lm/*)
saved_file_target(history_import table
  "history import table --db out/h.db|history trends --db out/h.db --html out/trends.html"
  history_import/*)
