include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/milgrad)

install(TARGETS milgrad_tensor milgrad_autograd milgrad_nn milgrad_datasets milgrad_training milgrad_core EXPORT milgradCore)
install(EXPORT milgradCore NAMESPACE milgrad:: DESTINATION ${package_dir})
install(DIRECTORY tensor autograd nn datasets DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/milgrad FILES_MATCHING PATTERN *.hpp)
install(FILES ${MILGRAD_INCLUDE_DIR}/milgrad/milgrad.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/milgrad)
if(TARGET milgrad_readers)
  install(TARGETS milgrad_readers EXPORT milgradReaders)
  install(EXPORT milgradReaders NAMESPACE milgrad:: DESTINATION ${package_dir})
  install(FILES ${MILGRAD_INCLUDE_DIR}/milgrad/readers.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/milgrad)
endif()
if(TARGET milgrad)
  set_target_properties(milgrad PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS milgrad)
endif()
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

configure_file(cmake/milgradConfig.cmake.in milgradConfig.cmake @ONLY)
write_basic_package_version_file(milgradConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/milgradConfig.cmake ${PROJECT_BINARY_DIR}/milgradConfigVersion.cmake
  cmake/core_dependencies.cmake cmake/reader_dependencies.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The milgrad authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON) # what the command needs; the list below is what the static libraries need
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas-dev, libfmt-dev, libhwy-dev, nlohmann-json3-dev, zlib1g-dev, libcsv-dev, \
libstb-dev, libutf8proc-dev, libzip-dev, libpugixml-dev, libnifti2-dev, libhdf5-dev, libcurl4-openssl-dev | libcurl-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS dataset-fashion-mnist)
include(CPack)
