cmake_minimum_required(VERSION 3.20)
project(workbench LANGUAGES C)

option(WORKBENCH_SANITIZE "Check bounds and build with AddressSanitizer" OFF)
option(WORKBENCH_PORTABLE "Leave out the AVX2 and AVX-512 kernels" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(OpenMP)

set(core ${CMAKE_CURRENT_SOURCE_DIR}/workbench/_core)
file(GLOB modules CONFIGURE_DEPENDS ${core}/*.pyx)
file(GLOB contracts CONFIGURE_DEPENDS ${core}/*.pxd)
if(WORKBENCH_SANITIZE)
  set(checked True)
else()
  set(checked False)
endif()

# Cython's own support code goes into one module, and not into each: that shortens the build.
set(cython Python::Interpreter -m cython -3)
add_custom_command(OUTPUT _cyutility.c COMMAND ${cython} --generate-shared _cyutility.c VERBATIM)
set(names _cyutility)
foreach(source ${modules})
  get_filename_component(name ${source} NAME_WE)
  list(APPEND names ${name})
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${cython} -I ${CMAKE_CURRENT_SOURCE_DIR} ${source} -o ${name}.c --shared workbench._core._cyutility
            -X boundscheck=${checked},initializedcheck=${checked},wraparound=False,cdivision=True
    DEPENDS ${source} ${contracts}
    VERBATIM)
endforeach()

foreach(name ${names})
  python_add_library(${name} MODULE WITH_SOABI ${name}.c)
  target_include_directories(${name} PRIVATE ${core})
  if(NOT MSVC)
    # Fused multiply-adds would make the AVX-512 kernels differ in bits from the others.
    target_compile_options(${name} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
  endif()
  if(OpenMP_C_FOUND)
    target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C)
  endif()
  if(WORKBENCH_PORTABLE)
    target_compile_definitions(${name} PRIVATE WORKBENCH_PORTABLE)
  endif()
  if(WORKBENCH_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=address -fno-omit-frame-pointer -g -O1)
    target_link_options(${name} PRIVATE -fsanitize=address)
  endif()
  install(TARGETS ${name} DESTINATION workbench/_core)
endforeach()

if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY datasets notebooks DESTINATION workbench/_bundled
          REGEX "/(\\.ipynb_checkpoints|__pycache__|results|[^/]*-runs)$" EXCLUDE)
endif()
