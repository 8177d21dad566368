# `cmake --install` and `cpack`: the program, its manual, bash completion and the systemd units.
include(GNUInstallDirs)

# The man page takes its commands from --help and its findings from docs/, so they cannot differ.
set(manual ${PROJECT_BINARY_DIR}/ibaudit.1.gz)
set(install_sources ${PROJECT_SOURCE_DIR}/tools/install)
add_custom_command(OUTPUT ${manual}
  COMMAND ${install_sources}/manual.sh $<TARGET_FILE:ibaudit> ${manual}
  DEPENDS ibaudit ${install_sources}/manual.sh ${install_sources}/help_to_roff.awk
    ${install_sources}/findings_to_roff.awk ${install_sources}/roff.awk
    ${install_sources}/ibaudit.1.in ${PROJECT_SOURCE_DIR}/docs/findings.md
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual})

install(TARGETS ibaudit)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${install_sources}/completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ibaudit)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# Installing enables nothing: that takes `systemctl enable --now ibaudit.timer`.
file(GLOB units CONFIGURE_DEPENDS tools/systemd/*.service tools/systemd/*.timer)
install(FILES ${units} DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "ibaudit maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Reads the forwarding tables of an InfiniBand fabric, and tells whether they\n\
deliver every packet and cannot deadlock. It never writes to the fabric.")
include(CPack)
