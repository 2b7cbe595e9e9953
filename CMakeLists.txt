cmake_minimum_required(VERSION 4.4)
project(ebbsim VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Discrete-event simulator for analytics that run inside the network")

option(EBBSIM_TESTS "Build the tests and benchmarks, if cmocka is installed" ON)
option(EBBSIM_STRICT "Treat warnings as errors" OFF)
option(EBBSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(EBBSIM_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(EBBSIM_FUZZ "Build the libFuzzer targets, with clang and the sanitizers" OFF)
set(EBBSIM_MAX_VECTOR_BITS 512 CACHE STRING "Widest vector instructions to use: 128, 256 or 512")
set(EBBSIM_DATA "" CACHE PATH "Directory of the real data sets; tests that need it skip without")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET simgrid igraph libxml-2.0 yaml-0.1 jansson libxxhash zlib
                  libutf8proc libuv libsodium)
find_library(CSV_LIBRARY csv REQUIRED)

# Every layer below the command line, and the built-in models. Tests link this archive, which has the
# internal symbols.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS sim/*.c sim/*.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/cli/")
add_library(simulator STATIC ${sources})
target_include_directories(simulator PUBLIC sim/include PRIVATE sim)
target_compile_definitions(simulator PUBLIC EBB_VERSION="${PROJECT_VERSION}")
target_link_libraries(simulator PUBLIC PkgConfig::GSL m
                      PRIVATE PkgConfig::CORE ${CSV_LIBRARY} OpenMP::OpenMP_C ${CMAKE_DL_LIBS})

add_subdirectory(models)

# The shared library that the program and plug-ins link. It exports only what the public headers
# declare.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS sim/cli/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(libebbsim SHARED ${sources})
set_target_properties(libebbsim PROPERTIES OUTPUT_NAME ebbsim SOVERSION 2)
target_include_directories(libebbsim PUBLIC $<TARGET_PROPERTY:simulator,INTERFACE_INCLUDE_DIRECTORIES>
                           PRIVATE sim)
target_link_libraries(libebbsim PUBLIC PkgConfig::GSL m PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,simulator>)
target_link_options(libebbsim PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)

add_subdirectory(templates)

add_executable(ebbsim sim/cli/main.c)
target_link_libraries(ebbsim PRIVATE libebbsim)

add_subdirectory(packaging)

if(EBBSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
