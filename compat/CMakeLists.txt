file(GLOB compat_sources CONFIGURE_DEPENDS *.cpp)
add_library(ramet_compat SHARED ${compat_sources})
link_library(ramet_compat "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(ramet_compat PROPERTIES OUTPUT_NAME _lightgbm)
