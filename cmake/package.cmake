# The ASC package, laid out in the build tree as it is in an installation.

file(GLOB package_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/ASC/*)
foreach(file IN LISTS package_files)
  get_filename_component(name ${file} NAME)
  configure_file(${file} lib/cmake/ASC/${name} COPYONLY)
endforeach()

# Projects link the vendor's libraries by name. Each is a linker script for libbelay, since a wheel cannot hold links,
# in a folder that only the package adds to the path.
foreach(name IN ITEMS acl_rt acl_rtc ascend_dump ascendalog ascendc_runtime ascendcl c_sec error_manager graph graph_base
                      mmpa nnopbase platform profapi register runtime runtime_camodel tiling_api unified_dlog)
  file(CONFIGURE OUTPUT lib/vendor/lib${name}.so CONTENT "INPUT(-lbelay)\n")
endforeach()
