# Compiles the ink model's inner loops. Each extension module shadows the Python file that it is made from.
enable_language(C)

set(ink_source "${CMAKE_CURRENT_LIST_DIR}/../python/sketchdet_native/ink/loops")
set(ink_modules context graph layers min_sum nearby shape)
set(ink_directives
    "annotation_typing=False,infer_types=True,boundscheck=False,wraparound=False,initializedcheck=False,cdivision=True")

foreach(module IN LISTS ink_modules)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/ink_${module}.c")
  add_custom_command(
    OUTPUT "${generated}"
    COMMAND Python::Interpreter -m cython -3 -X "${ink_directives}" -o "${generated}" "${ink_source}/${module}.py"
    DEPENDS "${ink_source}/${module}.py" "${ink_source}/${module}.pxd" "${ink_source}/shape.pxd"
            "${ink_source}/nearby.pxd"
    COMMENT "Cythonizing ink/loops/${module}.py"
    VERBATIM)
  python_add_library(ink_${module} MODULE WITH_SOABI "${generated}")
  set_target_properties(ink_${module} PROPERTIES OUTPUT_NAME ${module} C_VISIBILITY_PRESET hidden)
  # The loops never meet NaN or infinity. Saying so lets the compiler vectorise their minima and roots.
  target_compile_options(
    ink_${module} PRIVATE
    "$<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-O3;-fno-math-errno;-ffinite-math-only;-fno-signed-zeros;-fno-trapping-math;-ffp-contract=off>")
  install(TARGETS ink_${module} LIBRARY DESTINATION sketchdet_native/ink/loops)
endforeach()
