# Each directory here with a CMakeLists.txt is a model NAME that defines `ebb_NAME_model`. It sees
# the public headers only. -DEBBSIM_MODEL_NAME=OFF, with NAME in upper case, excludes it.

# ebb_add_model(NAME [LIBRARY...]) builds the current directory as the object library model_NAME.
# Its sources can `#embed "NAME.yaml"` from plots/.
function(ebb_add_model name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(model_${name} OBJECT ${sources})
  target_include_directories(model_${name} PRIVATE . ${public_headers})
  target_compile_options(model_${name} PRIVATE --embed-dir=${PROJECT_SOURCE_DIR}/plots)
  target_link_libraries(model_${name} PRIVATE PkgConfig::GSL PUBLIC ${ARGN})
endfunction()

file(GLOB public_headers CONFIGURE_DEPENDS LIST_DIRECTORIES true */include)
list(APPEND public_headers ${PROJECT_SOURCE_DIR}/sim/include)
target_include_directories(simulator PUBLIC ${public_headers})
file(GLOB build_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)

set(EBBSIM_MODELS "")
foreach(build_file IN LISTS build_files)
  cmake_path(GET build_file PARENT_PATH name)
  string(TOUPPER ${name} upper_name)
  option(EBBSIM_MODEL_${upper_name} "Build the model ${name}" ON)
  if(EBBSIM_MODEL_${upper_name})
    add_subdirectory(${name})
    target_link_libraries(simulator PRIVATE model_${name})
    list(APPEND EBBSIM_MODELS ${name})
    string(APPEND declarations "extern const struct ebb_model ebb_${name}_model;\n")
    string(APPEND addresses "&ebb_${name}_model, ")
  endif()
endforeach()
set(EBBSIM_MODELS ${EBBSIM_MODELS} PARENT_SCOPE)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/models.c CONTENT [[
#include <ebbsim/model.h>
@declarations@
const struct ebb_model *const ebb_builtin_models[] = {@addresses@nullptr};
]] @ONLY)
target_sources(simulator PRIVATE ${PROJECT_BINARY_DIR}/generated/models.c)
