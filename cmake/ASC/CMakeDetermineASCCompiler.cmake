set(CMAKE_ASC_COMPILER "${BELAY_PREFIX}/bin/belay" CACHE FILEPATH "The belay command that compiles ASC sources")
mark_as_advanced(CMAKE_ASC_COMPILER)
if(NOT EXISTS "${CMAKE_ASC_COMPILER}")
  message(FATAL_ERROR "CMAKE_ASC_COMPILER is ${CMAKE_ASC_COMPILER}, which does not exist")
endif()
set(CMAKE_ASC_COMPILER_ENV_VAR "")

# A project may have no other language to find the archiver for it.
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)

configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeASCCompiler.cmake.in"
               "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" @ONLY)
