# What `cmake --install` delivers, and so every package. CPack makes the .deb of it.
include(GNUInstallDirs)

# perfgate looks for its probe in its own folder.
install(TARGETS perfgate perfgate-probe RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs configs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ci/templates DESTINATION ${CMAKE_INSTALL_DOCDIR}/ci USE_SOURCE_PERMISSIONS)

# The program prints these itself, so they cannot fall behind it.
function(install_printed name destination)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(OUTPUT ${file} DEPENDS perfgate
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share
                     COMMAND perfgate help ${ARGN} > ${file}.tmp
                     COMMAND ${CMAKE_COMMAND} -E rename ${file}.tmp ${file})
  add_custom_target(share-${name} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${destination})
endfunction()

if(NOT CMAKE_CROSSCOMPILING AND NOT PERFGATE_FUZZ)
  install_printed(perfgate.1 man/man1 --man)
  install_printed(perfgate bash-completion/completions --completions bash)
  install_printed(perfgate.fish fish/vendor_completions.d --completions fish)
  install_printed(_perfgate zsh/site-functions --completions zsh)
  # Under /usr, Debian's zsh looks only here.
  install(FILES ${PROJECT_BINARY_DIR}/share/_perfgate
          DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/zsh/vendor-completions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The perfgate maintainers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_VENDOR perfgate)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "gate for the performance of on-device ML inference")
set(CPACK_PACKAGE_DESCRIPTION "perfgate runs models, traces them, judges them against another
version or a baseline, and says why a gate failed.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# LiteRT is loaded at run time, so its own need does not show in the programs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libstdc++6)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, python3-pip")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "adb, git, git-lfs")
include(CPack)
