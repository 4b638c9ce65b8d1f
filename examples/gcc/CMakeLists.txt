# The same for CMake.
#
#   cmake -B build -C "$(auspex toolchain arm-none-eabi-gcc)/auspex.cmake" && cmake --build build

cmake_minimum_required(VERSION 3.21)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
project(firmware C)

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/../firmware)
set(target -mcpu=cortex-m4 -mthumb --specs=nano.specs)
add_compile_options(${target} -Os -g -Wall -Werror -ffunction-sections -fdata-sections -fno-tree-loop-distribute-patterns)
add_link_options(${target} -nostartfiles -T ${sources}/mps2.ld -Wl,--gc-sections)

add_library(frames STATIC ${sources}/frames.c ${sources}/uart.c)
add_executable(firmware.elf ${sources}/startup.c ${sources}/main.c)
target_link_libraries(firmware.elf frames)
