# belay reports a missing host compiler itself, at the first source.
set(CMAKE_ASC_COMPILER_WORKS 1 CACHE INTERNAL "")
