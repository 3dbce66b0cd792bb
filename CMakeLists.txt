cmake_minimum_required(VERSION 3.20)
project(workbench LANGUAGES C)

option(WORKBENCH_SANITIZE "Check bounds and build with AddressSanitizer" OFF)
option(WORKBENCH_PORTABLE "Leave out the AVX2 and AVX-512 kernels" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(OpenMP)

set(core ${CMAKE_CURRENT_SOURCE_DIR}/workbench/_core)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${core} ${core}/*/*.pyx)
file(GLOB contracts CONFIGURE_DEPENDS ${core}/*/*.pxd)
if(WORKBENCH_SANITIZE)
  set(checked True)
else()
  set(checked False)
endif()

function(add_core_module target folder name)
  python_add_library(${target} MODULE WITH_SOABI ${target}.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY modules/${folder})
  target_include_directories(${target} PRIVATE ${core}/simd)
  if(NOT MSVC)
    # Fused multiply-adds would make the AVX-512 kernels differ in bits from the others.
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
  endif()
  if(OpenMP_C_FOUND)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C)
  endif()
  if(WORKBENCH_PORTABLE)
    target_compile_definitions(${target} PRIVATE WORKBENCH_PORTABLE)
  endif()
  if(WORKBENCH_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address -fno-omit-frame-pointer -g -O1)
    target_link_options(${target} PRIVATE -fsanitize=address)
  endif()
  install(TARGETS ${target} DESTINATION workbench/_core/${folder})
endfunction()

# Cython's own support code goes into one module, and not into each: that shortens the build.
set(cython Python::Interpreter -m cython -3)
add_custom_command(OUTPUT _cyutility.c COMMAND ${cython} --generate-shared _cyutility.c VERBATIM)
add_core_module(_cyutility . _cyutility)
foreach(source ${modules})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${folder}_${name}.c
    COMMAND ${cython} -I ${CMAKE_CURRENT_SOURCE_DIR} ${core}/${source} -o ${folder}_${name}.c
            --shared workbench._core._cyutility
            -X boundscheck=${checked},initializedcheck=${checked},wraparound=False,cdivision=True
    DEPENDS ${core}/${source} ${contracts}
    VERBATIM)
  add_core_module(${folder}_${name} ${folder} ${name})
endforeach()

if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY datasets notebooks DESTINATION workbench/_bundled
          REGEX "/(\\.ipynb_checkpoints|__pycache__|results|[^/]*-runs)$" EXCLUDE)
endif()
