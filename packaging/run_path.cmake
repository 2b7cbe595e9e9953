# Run by cpack on the staged files. Removes absolute run paths, such as the one to its own runtime
# libraries that conda-forge's GCC adds to every binary.
file(GLOB_RECURSE files "${CPACK_TEMPORARY_DIRECTORY}/*ebbsim*")
foreach(file IN LISTS files)
  if(file MATCHES "/bin/ebbsim$")
    file(RPATH_SET FILE "${file}" NEW_RPATH "${CPACK_EBBSIM_RUN_PATH}")
  elseif(file MATCHES "/libebbsim\\.so[.0-9]*$" AND NOT IS_SYMLINK "${file}")
    file(RPATH_REMOVE FILE "${file}")
  endif()
endforeach()
