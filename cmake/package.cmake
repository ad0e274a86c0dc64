# The ASC package, laid out in the build tree as it is in an installation.

file(GLOB package_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/ASC/*)
foreach(file IN LISTS package_files)
  get_filename_component(name ${file} NAME)
  configure_file(${file} lib/cmake/ASC/${name} COPYONLY)
endforeach()
install(FILES ${package_files} DESTINATION lib/cmake/ASC)

# Projects link the vendor's libraries by name. Each is libbelay, in a folder that only the package adds to the path.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/belay)
foreach(name IN ITEMS acl_rt ascend_dump ascendalog ascendc_runtime ascendcl c_sec error_manager graph graph_base mmpa
                      nnopbase platform profapi register runtime runtime_camodel tiling_api unified_dlog)
  file(CREATE_LINK ../libbelay.so ${PROJECT_BINARY_DIR}/lib/belay/lib${name}.so SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/belay DESTINATION lib)
