find_package(GTest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(ramet_tests ${test_sources})
if(NOT RAMET_OPENCL)
  message(FATAL_ERROR "The tests compare the CPU with OpenCL, so they need -DRAMET_OPENCL=ON")
endif()
target_include_directories(ramet_tests PRIVATE .)
# The tests spend their time in the library, so they are compiled quickly instead of well.
target_compile_options(ramet_tests PRIVATE -O0)
target_compile_definitions(ramet_tests PRIVATE RAMET_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(ramet_tests PRIVATE libramet ramet_core GTest::gmock_main)

# The waiting threads of LightGBM and scikit-learn must sleep, since tests run side by side.
set(test_environment OMP_WAIT_POLICY=passive)

# A CTest test for each suite, and not for each case, so that a process compiles each kernel once.
list(FILTER test_sources INCLUDE REGEX "_test.cpp$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${test_sources})
set(suites)
foreach(source IN LISTS test_sources)
  file(STRINGS "${source}" cases REGEX "^(TYPED_)?TEST[_A-Z]*\\(")
  list(TRANSFORM cases REPLACE "^[_A-Z]+\\(([A-Za-z0-9]+),.*" "\\1")
  list(APPEND suites ${cases})
endforeach()
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND ramet_tests "--gtest_filter=${suite}.*:*/${suite}.*")
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
endforeach()

# Mesa's rusticl has no fp64, no 64-bit atomics, and 32 KB of local memory.
find_file(RUSTICL_ICD rusticl.icd PATHS /etc/OpenCL/vendors)
add_test(NAME StoredHashesOnRusticl COMMAND ramet_tests --gtest_filter=StoredHashes.*)
set_tests_properties(StoredHashesOnRusticl PROPERTIES ENVIRONMENT
  "${test_environment};OCL_ICD_VENDORS=${RUSTICL_ICD};RUSTICL_ENABLE=llvmpipe;LP_CL=1;RAMET_TEST_DEVICE=llvmpipe")
if(NOT RUSTICL_ICD)
  message(WARNING "Mesa's rusticl is not installed, so its test is disabled")
  set_tests_properties(StoredHashesOnRusticl PROPERTIES DISABLED TRUE)
endif()

find_library(OPENCL_LOADER NAMES libOpenCL.so.1 REQUIRED)
add_library(faulty_opencl MODULE support/faulty_opencl.c)
target_compile_definitions(faulty_opencl PRIVATE REAL_LOADER="${OPENCL_LOADER}")
target_link_libraries(faulty_opencl PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faulty_opencl PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY faulty)

set(RAMET_TEST_PYTHON python3 CACHE STRING "A Python with the packages of tests/requirements.txt")
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(source IN LISTS python_tests)
  get_filename_component(name "${source}" NAME_WE)
  add_test(NAME ${name} COMMAND "${RAMET_TEST_PYTHON}" -m pytest -q -rs -p no:cacheprovider "${source}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "${test_environment};RAMET_PYTHON=${RAMET_TEST_PYTHON};RAMET_PROGRAM=$<TARGET_FILE:ramet_cli>;RAMET_LIBRARY=$<TARGET_FILE:libramet>;PYTHONPATH=${PROJECT_SOURCE_DIR}/python;CMAKE_ARGS=-DRAMET_WERROR=${RAMET_WERROR}")
endforeach()
