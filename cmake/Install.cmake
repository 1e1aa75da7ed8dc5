# What `cmake --install` gives: the program, the headers, and a package for find_package(commgauge).

if(COMMGAUGE_SIMGRID)
  return()
endif()
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS commgauge)
install(DIRECTORY include/commgauge TYPE INCLUDE)
install(FILES schema/results.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/commgauge)
if(NOT COMMGAUGE_MPI)
  return()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/commgauge)
install(TARGETS commgauge_mailbox EXPORT mailbox INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT mailbox NAMESPACE commgauge:: DESTINATION ${package_folder})
configure_file(cmake/commgaugeConfig.cmake.in commgaugeConfig.cmake @ONLY)
write_basic_package_version_file(commgaugeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/commgaugeConfig.cmake
              ${PROJECT_BINARY_DIR}/commgaugeConfigVersion.cmake DESTINATION ${package_folder})
