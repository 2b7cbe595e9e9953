# Rules for `cmake --install` and `cpack`. Every path between installed files is relative, so the
# installation is relocatable.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/ebbsim)
set(bundle_directory ${CMAKE_INSTALL_LIBDIR}/ebbsim)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# DT_RPATH, unlike DT_RUNPATH, also applies to indirect dependencies, which the tarball relies on.
# The build tree uses the same run path: CMake would pad its own with empty entries, which the loader
# resolves to the working directory.
set(run_path "$ORIGIN:$ORIGIN/${bin_to_lib}:$ORIGIN/${bin_to_lib}/ebbsim")
set_target_properties(ebbsim PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${run_path})
set_target_properties(ebbsim libebbsim PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET ebbsim libebbsim APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)

# Exports only names that occur in the public headers. Hidden visibility is not enough: GCC ignores
# it for `target_clones` functions and for instantiations of the C++ standard library's templates.
file(GLOB headers ${PROJECT_SOURCE_DIR}/sim/include/ebbsim/*.h
                  ${PROJECT_SOURCE_DIR}/models/*/include/ebbsim/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  file(READ ${header} content)
  string(REGEX MATCHALL "ebb_[a-z0-9_]+" names "${content}")
  list(APPEND public_names ${names})
endforeach()
list(REMOVE_DUPLICATES public_names)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "{ global: @public_names@; local: *; };\n" @ONLY)
target_link_options(libebbsim PRIVATE LINKER:--version-script=${version_script})
set_property(TARGET libebbsim APPEND PROPERTY LINK_DEPENDS ${version_script})

install(TARGETS ebbsim)
install(TARGETS libebbsim RUNTIME_DEPENDENCY_SET libraries)
file(GLOB headers LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/sim/include
                                        ${PROJECT_SOURCE_DIR}/models/*/include)
foreach(directory IN LISTS headers)
  install(DIRECTORY ${directory}/ TYPE INCLUDE)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios DESTINATION ${CMAKE_INSTALL_DATADIR}/ebbsim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/plots TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(FILES ebbsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME ebbsim
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# find_package(ebbsim) works against the build directory too. `ebbsim new` expects the files
# under cmake/ebbsim beside the library.
set(version_file ${PROJECT_BINARY_DIR}/cmake/ebbsim/ebbsimConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
configure_file(ebbsimConfig.cmake.in ${PROJECT_BINARY_DIR}/cmake/ebbsim/ebbsimConfig.cmake @ONLY)
set(headers "\${ebbsim_LIBRARY_DIR}/${lib_to_include}")
configure_file(ebbsimConfig.cmake.in ebbsimConfig.cmake @ONLY)
configure_file(ebbsim.pc.in ebbsim.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ebbsimConfig.cmake ${version_file}
        DESTINATION ${package_directory})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ebbsim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Only the tarball has this component: every library except glibc's, their licences, and
# GSL's headers, which the public ones include.
install(RUNTIME_DEPENDENCY_SET libraries
        DESTINATION ${bundle_directory} COMPONENT bundle EXCLUDE_FROM_ALL
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread)\\.so")
configure_file(licences.cmake.in licences.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/licences.cmake COMPONENT bundle EXCLUDE_FROM_ALL)
find_path(GSL_HEADERS gsl/gsl_rng.h HINTS ${GSL_INCLUDE_DIRS} REQUIRED)
install(DIRECTORY ${GSL_HEADERS}/gsl TYPE INCLUDE COMPONENT bundle EXCLUDE_FROM_ALL)

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The ebbsim authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs YAML scenarios on SimGrid platforms and reports accuracy against cost.")
set(CPACK_PACKAGE_FILE_NAME ebbsim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/generator.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/run_path.cmake)
set(CPACK_EBBSIM_RUN_PATH ${run_path})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Resolve libgomp and libstdc++ to Debian's packages, even if the loader prefers the compiler's.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libgsl-dev, gnuplot-nox | gnuplot")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, make, gcc | c-compiler, libc6-dev")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
