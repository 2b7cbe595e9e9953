# Read by cpack once for each generator. Adds the component `bundle` to the tarball.
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_directory)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_directory}" ebbsim bundle /)
endif()
