# Everything goes into one directory, belay's home, which can be moved and is also the Python package. A prefix gets
# links into it where the shell, CMake and Python look.

if(SKBUILD)
  set(home belay)
  set(prefix ${SKBUILD_DATA_DIR})
  install(FILES python/belay_command.py DESTINATION .)
else()
  set(home lib/belay)
  set(prefix .)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links/bin)
  file(CREATE_LINK ../lib/belay/bin/belay ${PROJECT_BINARY_DIR}/links/bin/belay SYMBOLIC)
  if(BELAY_PYTHON)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links/lib/python3/dist-packages)
    file(CREATE_LINK ../../belay ${PROJECT_BINARY_DIR}/links/lib/python3/dist-packages/belay SYMBOLIC)
  endif()
  install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION .)
endif()
install(FILES cmake/forward.cmake DESTINATION ${prefix}/lib/cmake/ASC RENAME ASCConfig.cmake)

set_target_properties(belay PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(belay_library PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS belay belay_library RUNTIME DESTINATION ${home}/bin LIBRARY DESTINATION ${home}/lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/vendor DESTINATION ${home}/lib)
install(DIRECTORY include share DESTINATION ${home} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs examples DESTINATION ${home}/share PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION ${home}/share)
if(BELAY_PYTHON)
  set_target_properties(belay_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS belay_python LIBRARY DESTINATION ${home})
  install(FILES ${python_files} DESTINATION ${home})
endif()

# fmt is the one shared library that a machine with a C++ compiler may lack.
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL "SHARED_LIBRARY")
  get_target_property(fmt_file fmt::fmt LOCATION)
  install(FILES ${fmt_file} DESTINATION ${home}/lib RENAME $<TARGET_SONAME_FILE_NAME:fmt::fmt>)
endif()

# The notices of the libraries that are compiled in, where Debian keeps them.
foreach(package IN ITEMS libgcc-s1 libcli11-dev libdlpack-dev libfmt-dev libhwy-dev libxxhash-dev
                         nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${home}/share/notices RENAME ${package}.txt OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME belay-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The belay project")
set(CPACK_PACKAGE_DESCRIPTION "belay compiles Ascend C and PTO programs with g++ or clang, runs them on the CPU,
and reports at their own lines the bugs that the chip would hide.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, binutils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.11), python3-numpy, gdb, clangd, cmake")
include(CPack)
