cmake_minimum_required(VERSION 3.20)
project(ramet_example C)

find_package(ramet REQUIRED)
add_executable(example example.c)
set_target_properties(example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(example PRIVATE ramet::ramet)
