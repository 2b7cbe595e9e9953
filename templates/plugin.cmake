cmake_minimum_required(VERSION 4.4)
project(@NAME@ LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

# The hint is the ebbsim that wrote this file. For another one, pass its prefix or its build
# directory as -DCMAKE_PREFIX_PATH.
find_package(ebbsim REQUIRED HINTS [==[@PACKAGE@]==] PATH_SUFFIXES cmake/ebbsim)

# Builds @NAME@.so. Add further source files here, and libraries with target_link_libraries(plugin).
ebbsim_add_plugin(plugin NAME @NAME@ SOURCES plugin.c)
