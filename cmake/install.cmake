include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The Python wheel has the library inside its package.
if(SKBUILD)
  install(TARGETS libramet LIBRARY DESTINATION ramet)
  install(TARGETS ramet_cli RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  return()
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/ramet")
install(TARGETS ramet_cli)
install(TARGETS libramet EXPORT ramet INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ramet TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)
install(EXPORT ramet NAMESPACE ramet:: FILE ramet-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(ramet-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/ramet-config-version.cmake" DESTINATION "${package_folder}")

# Relative to the file itself, so that it holds under any prefix.
file(RELATIVE_PATH headers_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/ramet.pc.in ramet.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ramet.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Ramet project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, opencl-icd")
include(CPack)
