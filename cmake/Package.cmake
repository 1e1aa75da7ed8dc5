# `cpack -G DEB`, `cpack -G RPM` and `cpack -G TGZ`, in the build folder.

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The commgauge developers")
set(CPACK_PACKAGE_VENDOR commgauge)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Measures and diagnoses the network of an MPI or GPU cluster")
set(CPACK_PACKAGE_DESCRIPTION
    "It names the host, link or switch at fault, tells a regression from noise,\nand predicts collectives and training steps at scale.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libfmt-dev)
# The libraries are found from the binary, but the launcher that it starts is not.
if(COMMGAUGE_OPEN_MPI)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", libopenmpi-dev")
elseif(COMMGAUGE_MPI)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS mpich)
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", libmpich-dev")
endif()

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE_DIST ON)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_GROUP Applications/System)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
# A package that claims a folder of the system conflicts with the package that owns it.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/share/man /usr/share/man/man1 /usr/share/bash-completion
    /usr/share/bash-completion/completions /usr/${CMAKE_INSTALL_LIBDIR}
    /usr/${CMAKE_INSTALL_LIBDIR}/cmake)
# RHEL's checks refuse the run path that leads to its MPI, and its build-id links serve no purpose
# without a debug package.
set(CPACK_RPM_SPEC_MORE_DEFINE "%global __brp_check_rpaths %{nil}\n%global _build_id_links none")
# rpmbuild works out which libraries are needed, but dnf could not satisfy that for MPI: a site's
# own is in no RPM, and RHEL's provides its library under another name.
string(APPEND CPACK_RPM_SPEC_MORE_DEFINE "\n%global __requires_exclude ^libmpi")
if(MPI_C_LIBRARIES MATCHES "^/usr/lib[^;]*/(openmpi|mpich)/")
  set(CPACK_RPM_PACKAGE_REQUIRES ${CMAKE_MATCH_1})
endif()

include(CPack)
