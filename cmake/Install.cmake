# What `cmake --install` gives: the program with its manual page and completion, the schema, the
# examples, and the libraries as a package for find_package(commgauge).

if(COMMGAUGE_SIMGRID)
  return()
endif()
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A site's MPI and a conda environment lie outside the loader's default path.
set_target_properties(commgauge PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS commgauge)
install(DIRECTORY include/commgauge TYPE INCLUDE)
install(FILES schema/results.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/commgauge)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES packaging/completion.bash RENAME commgauge
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(CODE "
  set(PROGRAM \"$<TARGET_FILE:commgauge>\")
  set(VERSION ${PROJECT_VERSION})
  set(TEMPLATE \"${PROJECT_SOURCE_DIR}/packaging/commgauge.1.in\")
  set(OUTPUT \"${PROJECT_BINARY_DIR}/commgauge.1\")
  include(\"${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake\")")
install(FILES ${PROJECT_BINARY_DIR}/commgauge.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/commgauge)
function(commgauge_export component)
  list(TRANSFORM ARGN PREPEND commgauge_)
  install(TARGETS ${ARGN} EXPORT ${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${component} NAMESPACE commgauge:: DESTINATION ${package_folder})
endfunction()
commgauge_export(analysis results formats analysis)
if(COMMGAUGE_MPI)
  commgauge_export(mailbox mailbox)
endif()
configure_file(cmake/commgaugeConfig.cmake.in commgaugeConfig.cmake @ONLY)
write_basic_package_version_file(commgaugeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/commgaugeConfig.cmake
              ${PROJECT_BINARY_DIR}/commgaugeConfigVersion.cmake DESTINATION ${package_folder})
