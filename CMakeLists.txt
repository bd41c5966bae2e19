cmake_minimum_required(VERSION 3.20)
project(sketchdet_native LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(SKETCHDET_SANITIZE "" CACHE STRING "Sanitizers to build the core with, such as address,undefined")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/cpp/bindings/")
add_library(sketchdet STATIC ${core_sources})
target_include_directories(sketchdet PUBLIC cpp)
target_link_libraries(sketchdet PUBLIC Threads::Threads)
# No fused multiply-add, so that every CPU gives the same results. The other two let comparisons and
# square roots vectorise. Vectors never cross a call that is not inlined, so their ABI does not matter.
target_compile_options(sketchdet PUBLIC -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wno-psabi)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  target_compile_options(sketchdet PRIVATE
    # Clang's `flatten` inlines one level of calls, and what it leaves would run without AVX2: see base/simd.h.
    "SHELL:-mllvm -inline-threshold=100000"
    # Carrying a loaded value into the next iteration keeps a loop over neighbours from vectorising.
    "SHELL:-mllvm -enable-load-in-loop-pre=false"
    # Rows are short: with four vectors to an iteration, much of each would be left to the scalar tail.
    "SHELL:-mllvm -force-vector-interleave=1")
endif()
if(SKETCHDET_SANITIZE)
  target_compile_options(sketchdet PUBLIC -g -fsanitize=${SKETCHDET_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(sketchdet PUBLIC -fsanitize=${SKETCHDET_SANITIZE})
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE sketchdet)
# The bindings only check and convert. One translation unit, optimised for size, reads pybind11 once, builds
# quickly and keeps the wheel small.
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_compile_options(_core PRIVATE -Os)
install(TARGETS _core DESTINATION sketchdet_native/backends)

include(cmake/ink.cmake)
