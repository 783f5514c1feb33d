cmake_minimum_required(VERSION 3.20)
project(ramet VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Gradient-boosted trees that are the same on every device")

option(RAMET_OPENCL "Build the OpenCL learner" ON)
option(RAMET_MPI "Let the command line train on several ranks, if MPI is installed" ON)
option(RAMET_COMPAT "Build compat/lib_lightgbm.so, the drop-in for LightGBM's library" ON)
option(RAMET_TESTS "Build the tests" OFF)
option(RAMET_FUZZERS "Build the libFuzzer targets, with ASan and UBSan (needs Clang)" OFF)
option(RAMET_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base folder, any checkout can use what another has compiled. So can pip, though
  # Python may change the locale.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_SLOPPINESS=locale "${CCACHE}")
endif()

find_package(Boost 1.71 CONFIG REQUIRED)
find_package(Eigen3 3.3 CONFIG REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Fused multiply-adds round differently, so they would make models depend on the machine. The three
# flags after it change no value; they only let loops vectorise.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd -Wall -Wextra)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-restrict)  # GCC 12 reports it wrongly inside std::string
endif()
if(RAMET_WERROR)
  add_compile_options(-Werror)
endif()
if(RAMET_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -g1)
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/(c_api|ocl|treelearner/opencl)/")
add_library(ramet_core STATIC ${core_sources})
target_include_directories(ramet_core PUBLIC src)
target_compile_definitions(ramet_core PUBLIC RAMET_VERSION="${PROJECT_VERSION}"
                                             RAMET_OPENCL=$<BOOL:${RAMET_OPENCL}>)
target_link_libraries(ramet_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
                                 PRIVATE Boost::headers Eigen3::Eigen Threads::Threads ${CMAKE_DL_LIBS})

# A name that starts with ./ is beside the running program, as Python is beside a wheel's.
set(RAMET_PYTHON "$<IF:$<BOOL:${SKBUILD}>,./python3,python3>" CACHE STRING "The Python whose PyArrow reads Parquet")
set_source_files_properties(src/io/parquet/python_choice.cpp PROPERTIES COMPILE_DEFINITIONS RAMET_PYTHON="${RAMET_PYTHON}")

file(GLOB embedded_files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src"
     src/math/*.h src/ocl/kernels/* src/model/standalone.c src/io/parquet/arrow_process.py)
list(JOIN embedded_files "," embedded_list)
list(TRANSFORM embedded_files PREPEND "${PROJECT_SOURCE_DIR}/src/")
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/src" "-DFILES=${embedded_list}"
          -DOUTPUT=embedded_files.cpp -P "${PROJECT_SOURCE_DIR}/cmake/embed_sources.cmake"
  DEPENDS ${embedded_files} cmake/embed_sources.cmake
  COMMENT "Embedding the kernels"
  VERBATIM)
target_sources(ramet_core PRIVATE embedded_files.cpp)

if(RAMET_OPENCL)
  find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
  file(GLOB opencl_sources CONFIGURE_DEPENDS src/ocl/*.cpp src/treelearner/opencl/*.cpp)
  list(FILTER opencl_sources EXCLUDE REGEX "no_devices")
  target_sources(ramet_core PRIVATE ${opencl_sources})
  target_include_directories(ramet_core SYSTEM PRIVATE "${OPENCL_HEADERS}")
  target_compile_definitions(ramet_core PRIVATE CL_TARGET_OPENCL_VERSION=120)
else()
  target_sources(ramet_core PRIVATE src/ocl/auto_choice.cpp src/ocl/device_choice.cpp
                 src/ocl/disk_cache.cpp src/ocl/no_devices.cpp src/ocl/tuning.cpp)
endif()

# A shared library that shows only the functions which `exports` lists.
function(link_library target exports)
  target_link_libraries(${target} PRIVATE ramet_api ramet_core)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" "LINKER:--no-undefined")
endfunction()

file(GLOB api_sources CONFIGURE_DEPENDS src/c_api/*.cpp)
add_library(ramet_api OBJECT ${api_sources})
target_include_directories(ramet_api PUBLIC include)
target_link_libraries(ramet_api PUBLIC ramet_core)

add_library(libramet SHARED)
add_library(ramet::ramet ALIAS libramet)
set_target_properties(libramet PROPERTIES OUTPUT_NAME ramet EXPORT_NAME ramet)
link_library(libramet "${PROJECT_SOURCE_DIR}/src/c_api/exports.map")
target_include_directories(libramet INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
if(NOT SKBUILD)
  set_target_properties(libramet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(ramet_cli ${cli_sources})
target_link_libraries(ramet_cli PRIVATE ramet_core)
set_target_properties(ramet_cli PROPERTIES OUTPUT_NAME ramet)
if(RAMET_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(RAMET_MPI AND MPI_C_FOUND)
  target_link_libraries(ramet_cli PRIVATE ${MPI_C_LIBRARIES})
  set_source_files_properties(cli/mpi_world.cpp PROPERTIES
    COMPILE_DEFINITIONS "RAMET_MPI=1;OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX" INCLUDE_DIRECTORIES "${MPI_C_INCLUDE_DIRS}")
endif()

if(RAMET_COMPAT)
  add_subdirectory(compat)
endif()
include(cmake/install.cmake)

if(RAMET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RAMET_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
