# The same program without Auspex, for its compile_commands.json.
cmake_minimum_required(VERSION 3.19)
project(Guide C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Oz)
add_executable(app a.c b.c)
