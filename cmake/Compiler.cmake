# libFuzzer needs clang; every other build needs GCC.
foreach(compiler CMAKE_C_COMPILER CMAKE_CXX_COMPILER)
  if(${compiler}_LOADED AND NOT EBBSIM_FUZZ
     AND NOT (${compiler}_ID STREQUAL "GNU" AND ${compiler}_VERSION VERSION_GREATER_EQUAL 16))
    message(FATAL_ERROR "ebbsim needs GCC 16 or later, but ${${compiler}} is "
                        "${${compiler}_ID} ${${compiler}_VERSION}. See docs/install.md.")
  endif()
endforeach()
if(NOT EBBSIM_MAX_VECTOR_BITS MATCHES "^(128|256|512)$")
  message(FATAL_ERROR "EBBSIM_MAX_VECTOR_BITS is ${EBBSIM_MAX_VECTOR_BITS}; expected 128, 256 or 512")
endif()

foreach(language C CXX)
  set(CMAKE_${language}_STANDARD 23)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_EXTENSIONS OFF)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
  set(CMAKE_${language}_FLAGS_RELEASE "-O2 -g1")
endforeach()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE EBB_MAX_VECTOR_BITS=${EBBSIM_MAX_VECTOR_BITS})
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  -Wformat=2 -Wcast-qual -Wwrite-strings -Wundef -Wvla
  # Results must not depend on whether the CPU fuses multiplication and addition.
  -ffp-contract=off
  -fno-semantic-interposition -fno-plt -fno-math-errno)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-mprfchw) # PREFETCHW, a no-op on CPUs without it
endif()
if(EBBSIM_STRICT)
  add_compile_options(-Werror)
endif()
if(EBBSIM_FUZZ)
  # Unlike GCC, clang does not define __SANITIZE_ADDRESS__.
  add_compile_options(-fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__)
endif()
if(EBBSIM_SANITIZE OR EBBSIM_FUZZ)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(EBBSIM_SANITIZE_THREADS)
  # -Wtsan reports the fences in SimGrid's headers, which no two threads use concurrently.
  add_compile_options(-O1 -fsanitize=thread "$<$<COMPILE_LANGUAGE:CXX>:-Wno-tsan>")
  add_link_options(-fsanitize=thread)
endif()
