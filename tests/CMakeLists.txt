find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_custom_target(tests)

# A test is named after its folder and file: compute/convert_test.cpp is compute_convert_test.
function(belay_name_test source result)
  string(REGEX REPLACE "\\.[a-z]+$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  set(${result} ${name} PARENT_SCOPE)
endfunction()

# Unit tests link with belay's insides.
add_library(belay_insides STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:belay_machine>)
target_link_libraries(belay_insides INTERFACE belay_machine)
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source IN LISTS unit_tests)
  belay_name_test(${source} name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE belay_insides GTest::gmock GTest::gtest_main rapidcheck)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
