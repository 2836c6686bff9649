# A script that writes the source OUTPUT, with the probe of each of the PLATFORMS under FOLDER.
cmake_minimum_required(VERSION 3.18)

set(arrays "")
set(rows "")
foreach(platform ${PLATFORMS})
  string(MAKE_C_IDENTIFIER ${platform} name)
  file(READ ${FOLDER}/${platform}/perfgate-probe bytes HEX)
  # A string compiles far sooner than a list of numbers.
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND arrays "static const char ${name}[] = \"${bytes}\";\n")
  string(APPEND rows "{\"${platform}\", {${name}, sizeof ${name} - 1}}, ")
endforeach()
file(WRITE ${OUTPUT} "#include \"runner/carried_probe.h\"\n${arrays}"
                     "const struct carried_probe carried_probes[] = {${rows}{0}};\n")
