# Turns the page's HTML, CSS and JavaScript into C strings. Included, it sets HTML_ASSETS to the
# generated source; run as a script, it writes that source.
set(html_folder ${CMAKE_CURRENT_LIST_DIR})

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(HTML_ASSETS ${PROJECT_BINARY_DIR}/generated/html_assets.c)
  file(GLOB_RECURSE html_sources CONFIGURE_DEPENDS ${html_folder}/*.html ${html_folder}/*.css
       ${html_folder}/*.js)
  add_custom_command(OUTPUT ${HTML_ASSETS} DEPENDS ${html_sources} ${CMAKE_CURRENT_LIST_FILE}
                     COMMAND ${CMAKE_COMMAND} -DOUTPUT=${HTML_ASSETS} -P ${CMAKE_CURRENT_LIST_FILE})
  return()
endif()

cmake_minimum_required(VERSION 3.18)

# The scripts are modules, so that a linter can follow their names. One page cannot hold modules
# that import each other, so they are joined into one scope.
function(embed name pattern)
  file(GLOB paths ${html_folder}/${pattern})
  set(text "")
  foreach(path ${paths})
    file(READ ${path} part)
    string(APPEND text "\n${part}")
  endforeach()
  if(pattern MATCHES "js$")
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    set(text "\"use strict\";{${text}}")
  endif()
  string(STRIP "${text}" text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  file(APPEND ${OUTPUT} "const char ${name}[] = {${bytes} 0};\n")
endfunction()

file(WRITE ${OUTPUT} "")
embed(html_style style.css)
embed(html_trend_style trends.css)
embed(html_report_style styles/*.css)
embed(html_script scripts/*.js)
embed(html_frame frame.html)
