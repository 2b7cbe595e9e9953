# In each directory here:
#   test_*.c     is a cmocka program, with the variables of `paths` defined as macros
#   test_*.sh    is a script, with those of `environment`; exit status 77 skips it
#   bench_*.c    is a benchmark
#   fuzz_*.c     is a target for .ci/fuzz
#   plugin_*.c   is a plug-in, built as plugin_*.so
# Other C files are linked into the programs of their directory, and those in support/ into all.
# A directory named after a model can use that model's private headers and libraries.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka is missing, so the tests are not built")
  return()
endif()

set(paths EBB_PROGRAM=${PROJECT_BINARY_DIR}/ebbsim EBB_SOURCE=${PROJECT_SOURCE_DIR}
          EBB_BUILD=${PROJECT_BINARY_DIR} EBB_DATA=${EBBSIM_DATA})
list(TRANSFORM paths REPLACE "^([A-Z_]+)=(.*)$" "\\1=\"\\2\"" OUTPUT_VARIABLE definitions)
list(JOIN EBBSIM_MODELS " " model_names)
set(environment ${paths} CC=${CMAKE_C_COMPILER} "EBB_BUILT_MODELS=${model_names}")

add_library(testing INTERFACE)
target_include_directories(testing INTERFACE . ${PROJECT_SOURCE_DIR}/sim)
target_compile_definitions(testing INTERFACE ${definitions})
target_link_libraries(testing INTERFACE simulator PkgConfig::CMOCKA PkgConfig::CORE)

add_custom_target(test_plugins)

# What the tests with `threads` in their name need. The tsan preset builds only this target.
add_custom_target(thread_tests)
add_dependencies(thread_tests ebbsim test_plugins)

function(add_test_directory directory)
  set(libraries testing)
  if(directory IN_LIST EBBSIM_MODELS)
    add_library(private_${directory} INTERFACE)
    target_include_directories(private_${directory} INTERFACE ${PROJECT_SOURCE_DIR}/models/${directory})
    get_target_property(model_libraries model_${directory} INTERFACE_LINK_LIBRARIES)
    if(model_libraries)
      target_link_libraries(private_${directory} INTERFACE ${model_libraries})
    endif()
    list(APPEND libraries private_${directory})
  elseif(EXISTS ${PROJECT_SOURCE_DIR}/models/${directory})
    return()
  endif()
  if(directory STREQUAL "platform")
    list(APPEND libraries support_simulation)
  endif()
  if(TARGET support_support)
    list(APPEND libraries support_support)
  endif()

  file(GLOB files CONFIGURE_DEPENDS ${directory}/*.c ${directory}/test_*.sh)
  set(support_sources ${files})
  list(FILTER support_sources EXCLUDE REGEX "/(test|bench|plugin|fuzz)_[^/]*$")
  if(support_sources)
    add_library(support_${directory} STATIC ${support_sources})
    target_link_libraries(support_${directory} PUBLIC ${libraries})
    list(APPEND libraries support_${directory})
  endif()

  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    if(NOT name MATCHES "^(test|bench|plugin|fuzz)_(.*)\\.(c|sh)$")
      continue()
    endif()
    set(kind ${CMAKE_MATCH_1})
    set(topic ${CMAKE_MATCH_2})
    set(command ${kind}_${directory}_${topic})
    if(CMAKE_MATCH_3 STREQUAL "sh")
      set(command bash ${file})
    elseif(kind STREQUAL "plugin")
      add_library(plugin_${topic} MODULE ${file})
      set_target_properties(plugin_${topic} PROPERTIES PREFIX "")
      target_link_libraries(plugin_${topic} PRIVATE libebbsim)
      add_dependencies(test_plugins plugin_${topic})
    elseif(kind STREQUAL "fuzz" AND EBBSIM_FUZZ)
      add_executable(fuzz_${topic} ${file})
      target_link_libraries(fuzz_${topic} PRIVATE ${libraries} -fsanitize=fuzzer)
      add_dependencies(fuzz_${topic} test_plugins)
    elseif(kind STREQUAL "fuzz")
      add_library(fuzz_${topic} OBJECT ${file})
      target_link_libraries(fuzz_${topic} PRIVATE ${libraries})
    else()
      add_executable(${command} ${file})
      target_link_libraries(${command} PRIVATE ${libraries})
      add_dependencies(${command} ebbsim)
      if(command MATCHES "^test_.*threads")
        add_dependencies(thread_tests ${command})
      endif()
    endif()
    if(kind STREQUAL "test")
      add_test(NAME ${directory}/${topic} COMMAND ${command})
      set_tests_properties(${directory}/${topic} PROPERTIES ENVIRONMENT "${environment}"
                           SKIP_RETURN_CODE 77 TIMEOUT 600)
    elseif(kind STREQUAL "bench")
      set_target_properties(${command} PROPERTIES OUTPUT_NAME bench_${topic})
    endif()
  endforeach()
endfunction()

add_test_directory(support)
file(GLOB directories CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM directories support CMakeLists.txt)
foreach(directory IN LISTS directories)
  add_test_directory(${directory})
endforeach()

# The optional ns-3 program that bench_network compares with. tests/bench/run builds it. Debian's
# pkg-config files for ns-3 have an invalid include path, so its libraries are named here.
find_library(NS3_CORE_LIBRARY ns3-core)
add_custom_target(bench_references)
if(NS3_CORE_LIBRARY)
  add_executable(ns3_tree EXCLUDE_FROM_ALL bench/ns3_tree.cc)
  target_link_libraries(ns3_tree PRIVATE ${NS3_CORE_LIBRARY} ns3-network ns3-internet
                                         ns3-point-to-point ns3-traffic-control)
  add_dependencies(bench_references ns3_tree)
endif()
