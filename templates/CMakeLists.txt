# Each directory here is a KIND of `ebbsim new`, embedded in the library with plugin.cmake, which
# becomes the plug-in's CMakeLists.txt. @NAME@ stands for the plug-in's name.
target_compile_options(libebbsim PRIVATE --embed-dir=${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB plugins CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */plugin.c)
foreach(plugin IN LISTS plugins)
  cmake_path(GET plugin PARENT_PATH kind)
  string(APPEND rows "{\"${kind}\",\n")
  foreach(file plugin.c scenario.yaml)
    string(APPEND rows "(const char *)(const unsigned char[]){\n#embed <${kind}/${file}> suffix(, 0)\n},\n")
  endforeach()
  string(APPEND rows "},\n")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/templates.c CONTENT [[
#include "cli/new.h"
const struct ebb_template ebb_templates[] = {
@rows@{},
};
]] @ONLY)
target_sources(libebbsim PRIVATE ${PROJECT_BINARY_DIR}/generated/templates.c)

# Compiled as they stand, so that the compiler's warnings and clang-tidy cover them.
if(EBBSIM_TESTS)
  add_library(templates OBJECT ${plugins})
  target_link_libraries(templates PRIVATE libebbsim)
endif()
