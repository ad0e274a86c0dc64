cmake_minimum_required(VERSION 3.22)
project(belay VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Runs and checks Ascend kernels on the CPU")

set(BELAY_SANITIZE "" CACHE STRING "Sanitizers for belay itself: 'address,undefined' or 'thread'")
option(BELAY_PYTHON "Build the Python module" ON)
option(BELAY_DEVELOP "Configure the tests and benchmarks too" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost COMPONENTS context)
foreach(package IN ITEMS CLI11 fmt hwy nlohmann_json)
  find_package(${package})
endforeach()
if(NOT (Boost_FOUND AND CLI11_FOUND AND fmt_FOUND AND hwy_FOUND AND nlohmann_json_FOUND))
  message(FATAL_ERROR "A library that belay is built with is missing; scripts/install-dependencies installs them all.")
endif()
find_package(Threads REQUIRED)

# The build tree is laid out as an installed home, so belay finds its own files the same way in both.
foreach(directory IN ITEMS include share)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${PROJECT_BINARY_DIR}/${directory} SYMBOLIC)
endforeach()

add_library(belay_options INTERFACE)
target_include_directories(belay_options INTERFACE include include/compat src)
target_link_libraries(belay_options INTERFACE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# Results must not depend on whether the host fuses a multiplication with an addition.
target_compile_options(belay_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# Highway's portable target stands in for its scalar one. SVE vectors have no size, so they cannot sit in arrays.
target_compile_definitions(belay_options INTERFACE HWY_BROKEN_EMU128=0
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(BELAY_SANITIZE)
  target_compile_options(belay_options INTERFACE -fsanitize=${BELAY_SANITIZE} -fno-sanitize-recover=all -O1)
  # Instrumenting every Highway target would take several times as long.
  target_compile_options(belay_options INTERFACE -march=native -DHWY_COMPILE_ONLY_STATIC)
  target_link_options(belay_options INTERFACE -fsanitize=${BELAY_SANITIZE})
  string(REGEX MATCH "address|thread" sanitizer ${BELAY_SANITIZE})
  string(TOUPPER "${sanitizer}" sanitizer)
  target_compile_definitions(belay_options INTERFACE BELAY_${sanitizer}_SANITIZER)
endif()

file(GLOB machine_sources CONFIGURE_DEPENDS src/*/*.cpp)
set(driver_sources ${machine_sources})
list(FILTER machine_sources EXCLUDE REGEX "/src/driver/[^/]*$")
list(FILTER driver_sources INCLUDE REGEX "/src/driver/[^/]*$")
list(FILTER driver_sources EXCLUDE REGEX "/main.cpp$")

add_library(belay_machine OBJECT ${machine_sources})
target_link_libraries(belay_machine PUBLIC belay_options hwy::hwy Boost::context backtrace ${CMAKE_DL_LIBS})
# See src/report/site.cpp.
target_link_options(belay_machine INTERFACE LINKER:--wrap=dl_iterate_phdr)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Vector clocks need SSE4's maximum, and the vectoriser slows the bookkeeping. Highway picks its own instructions.
  set(bookkeeping_sources ${machine_sources})
  list(FILTER bookkeeping_sources EXCLUDE REGEX "/src/compute/[^/]*$")
  set_source_files_properties(${bookkeeping_sources} PROPERTIES COMPILE_OPTIONS "-march=x86-64-v2;-fno-tree-vectorize")
endif()
# An entry point's frame must last for the whole call, since the user's line is found from it.
file(GLOB entry_sources CONFIGURE_DEPENDS src/lower/*.cpp)
set_property(SOURCE ${entry_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-optimize-sibling-calls)

# libbacktrace comes with GCC, among headers that other compilers and tools do not search.
execute_process(COMMAND g++ -print-file-name=include OUTPUT_VARIABLE gcc_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
set_property(SOURCE src/report/site.cpp APPEND PROPERTY COMPILE_OPTIONS -idirafter${gcc_headers})

set_property(SOURCE src/report/formats.cpp APPEND PROPERTY COMPILE_DEFINITIONS BELAY_VERSION="${PROJECT_VERSION}")

# `#include "DIR/NAME.html.inc"` is the text of src/DIR/NAME.html, as a string literal.
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/*/*.html src/*/*.js src/*/*.css)
foreach(asset IN LISTS assets)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${asset})
  file(READ src/${asset} text)
  file(CONFIGURE OUTPUT generated/${asset}.inc CONTENT "R\"belay_asset(@text@)belay_asset\"\n" @ONLY)
endforeach()
file(GLOB asset_users src/timing/*.cpp)
set_property(SOURCE ${asset_users} APPEND PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

add_library(belay_library SHARED src/highway_support.cpp)
target_link_libraries(belay_library PRIVATE belay_machine)
# The pool's threads outlive a dlclose.
target_link_options(belay_library PRIVATE LINKER:--as-needed,--disable-new-dtags,--exclude-libs,ALL,-z,nodelete,-z,defs,-Bsymbolic-functions)
set_target_properties(belay_library PROPERTIES OUTPUT_NAME belay LIBRARY_OUTPUT_DIRECTORY lib)

# The vendor's names that belay lacks are compiled into the driver.
file(GLOB lacking_lists CONFIGURE_DEPENDS src/driver/lacking/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lacking_lists})
foreach(list IN LISTS lacking_lists)
  file(READ ${list} names)
  string(APPEND lacking "${names}\n")
endforeach()
file(CONFIGURE OUTPUT generated/driver/lacking.h CONTENT "constexpr const char* kLacking = R\"(${lacking})\";\n" @ONLY)

add_library(belay_driver STATIC ${driver_sources})
target_link_libraries(belay_driver PUBLIC belay_options PRIVATE CLI11::CLI11)
target_include_directories(belay_driver PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(belay_driver PRIVATE BELAY_VERSION="${PROJECT_VERSION}")

add_executable(belay src/driver/main.cpp)
target_link_libraries(belay PRIVATE belay_driver)
set_target_properties(belay PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
add_dependencies(belay belay_library)

if(BELAY_PYTHON)
  include(cmake/python.cmake)
endif()
include(cmake/package.cmake)
include(cmake/install.cmake)

if(BELAY_DEVELOP)
  include(cmake/programs.cmake)
  enable_testing()
  add_subdirectory(tests)
endif()
