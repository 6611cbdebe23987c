include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/holdback)
install(TARGETS holdback_command holdback-serve)
install(TARGETS holdback holdback_static EXPORT holdback)
install(DIRECTORY include/holdback TYPE INCLUDE)
install(EXPORT holdback NAMESPACE holdback:: FILE holdbackConfig.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(holdbackConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_BINARY_DIR}/holdbackConfigVersion.cmake DESTINATION ${package_folder})

# The prefix is found from where the file lies, so an installation can be moved.
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN dependency_libraries " " private_libraries)
string(REPLACE " dl" " -ldl" private_libraries "${private_libraries}")
configure_file(cmake/holdback.pc.in holdback.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/holdback.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
