# The Python module. It keeps to the stable ABI, so one build serves every Python from 3.11 on.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(BELAY_DLPACK dlpack/dlpack.h REQUIRED)

file(GLOB python_sources CONFIGURE_DEPENDS python/native/*.cpp)
add_library(belay_python MODULE ${python_sources})
target_link_libraries(belay_python PRIVATE belay_options belay_library Python::Module)
target_include_directories(belay_python SYSTEM PRIVATE ${BELAY_DLPACK})
target_compile_definitions(belay_python PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
# A RUNPATH would hide a conda environment's own libstdc++, which its torch needs.
target_link_options(belay_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(belay_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY python/belay)
add_dependencies(belay belay_python)

# With PYTHONPATH=build/python, the module works from the build tree.
file(GLOB python_files CONFIGURE_DEPENDS python/belay/*.py python/belay/*.pyi python/belay/py.typed)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/belay)
foreach(file IN LISTS python_files ITEMS ${PROJECT_BINARY_DIR}/bin)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${PROJECT_BINARY_DIR}/python/belay/${name} SYMBOLIC)
endforeach()
