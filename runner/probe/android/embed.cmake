# A script that writes the source OUTPUT, with the probe of each of the ABIS under FOLDER.
cmake_minimum_required(VERSION 3.18)

set(arrays "")
set(rows "")
foreach(abi ${ABIS})
  string(MAKE_C_IDENTIFIER ${abi} name)
  file(READ ${FOLDER}/${abi}/perfgate-probe bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}};\n")
  string(APPEND rows "{\"${abi}\", {(const char *)${name}, sizeof ${name}}}, ")
endforeach()
file(WRITE ${OUTPUT} "#include \"runner/targets/adb/android_probes.h\"\n${arrays}"
                     "const struct android_probe android_probes[] = {${rows}{0}};\n")
