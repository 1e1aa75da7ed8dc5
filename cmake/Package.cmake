# `cpack -G DEB` and `cpack -G TGZ`, in the build folder.

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The commgauge developers")
set(CPACK_PACKAGE_VENDOR commgauge)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Measures and diagnoses the network of an MPI or GPU cluster")
set(CPACK_PACKAGE_DESCRIPTION
    "It names the host, link or switch at fault, tells a regression from noise,\nand predicts collectives and training steps at scale.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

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

include(CPack)
