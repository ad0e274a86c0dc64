# find_package(ASC): offers the ASC language, and lets plain C++ targets use the vendor's headers and libraries by name.

get_filename_component(BELAY_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

include_directories(SYSTEM "$<$<NOT:$<COMPILE_LANGUAGE:ASC>>:${BELAY_PREFIX}/include/compat>"
                           "$<$<NOT:$<COMPILE_LANGUAGE:ASC>>:${BELAY_PREFIX}/include>")
link_directories("${BELAY_PREFIX}/lib/vendor" "${BELAY_PREFIX}/lib")

# Projects build paths from this. It lasts only while CMake runs.
set(ENV{ASCEND_HOME_PATH} "${BELAY_PREFIX}")
