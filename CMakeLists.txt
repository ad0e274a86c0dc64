cmake_minimum_required(VERSION 3.22)
project(belay VERSION 0.1.0 LANGUAGES CXX)

set(BELAY_SANITIZE "" CACHE STRING "Sanitizers for belay itself: 'address,undefined' or 'thread'")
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

find_package(Boost REQUIRED COMPONENTS context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# The build tree is laid out as an installation, so belay finds its headers and library the same way in both.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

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
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Vector clocks need SSE4's maximum. Highway picks its own instructions.
  set(bookkeeping_sources ${machine_sources})
  list(FILTER bookkeeping_sources EXCLUDE REGEX "/src/compute/[^/]*$")
  set_source_files_properties(${bookkeeping_sources} PROPERTIES COMPILE_OPTIONS -march=x86-64-v2)
endif()

# libbacktrace comes with GCC, among headers that other compilers and tools do not search.
execute_process(COMMAND g++ -print-file-name=include OUTPUT_VARIABLE gcc_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
set_property(SOURCE src/report/site.cpp APPEND PROPERTY COMPILE_OPTIONS -idirafter${gcc_headers})

add_library(belay_library SHARED)
target_link_libraries(belay_library PRIVATE belay_machine)
# The pool's threads outlive a dlclose.
target_link_options(belay_library PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic-functions)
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

install(TARGETS belay belay_library RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
include(cmake/package.cmake)

if(BELAY_DEVELOP)
  include(cmake/programs.cmake)
  enable_testing()
  add_subdirectory(tests)
endif()
