find_package(GTest REQUIRED)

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
  target_link_libraries(${name} PRIVATE belay_insides belay_driver GTest::gmock GTest::gtest_main)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Kernel tests are programs as users write them. Any finding that a test does not expect fails it.
file(GLOB kernel_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.asc)
foreach(source IN LISTS kernel_tests)
  belay_name_test(${source} name)
  belay_add_program(${name} ${source} -O0 -I${CMAKE_CURRENT_SOURCE_DIR} -lgtest_main -lgmock -lgtest)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${CMAKE_CURRENT_BINARY_DIR}/${name}.out)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "BELAY_STRICT=1;TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/polls.supp'")
endforeach()

# Scripts get the path of the command. Those in python/ are pytest's, and import the module.
file(GLOB script_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.sh */*_test.py)
foreach(source IN LISTS script_tests)
  belay_name_test(${source} name)
  if(source MATCHES "^python/")
    add_test(NAME ${name} COMMAND python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  elseif(source MATCHES "\\.py$")
    add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${source} $<TARGET_FILE:belay>)
  else()
    add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${source} $<TARGET_FILE:belay>)
  endif()
  set_tests_properties(${name} PROPERTIES LABELS script
    ENVIRONMENT "BELAY_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support:${PROJECT_BINARY_DIR}/python")
endforeach()
add_dependencies(tests belay)
