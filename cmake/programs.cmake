# Builds NAME.out from one source with `belay cc`. A first line of the form `// belay: FLAGS` adds flags.
function(belay_add_program name source)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.out)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  file(STRINGS ${source} flags LIMIT_COUNT 1 REGEX "^// belay: ")
  string(REPLACE "// belay: " "" flags "${flags}")
  separate_arguments(flags)
  if(BELAY_SANITIZE)
    # The library needs the sanitizer's runtime to be first in the program.
    string(REGEX REPLACE "^address.*" "-lasan" runtime ${BELAY_SANITIZE})
    string(REGEX REPLACE "^thread.*" "-ltsan" runtime ${runtime})
    set(runtime -Wl,--no-as-needed ${runtime})
  endif()
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env BELAY_CACHE_DIR=${PROJECT_BINARY_DIR}/cache ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:belay> cc ${source} ${runtime} ${ARGN} ${flags} -MD -MF ${output}.d -o ${output}
    DEPENDS ${source} $<TARGET_FILE:belay> DEPFILE ${output}.d COMMENT "Building ${name}" VERBATIM)
  add_custom_target(${name} DEPENDS ${output})
  add_dependencies(${name} belay)
endfunction()
