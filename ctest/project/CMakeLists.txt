# A library in C and a program in C++, built with and without Auspex. Run by scripts/ctest.sh.
cmake_minimum_required(VERSION 3.20)
project(WordCount C CXX ASM)
enable_testing()

set(AUSPEX_PLUGIN "" CACHE FILEPATH "libauspex.so")
set(SIZE_TOOL size CACHE FILEPATH "size or llvm-size")
set(CMAKE_CXX_STANDARD 17)

function(add_word_count name)
  cmake_parse_arguments(PARSE_ARGV 1 FLAGS "" "" "COMPILE;LINK")
  add_library(${name}-words STATIC words.c separators.S)
  target_compile_options(${name}-words PUBLIC -Oz -Wall -Werror ${FLAGS_COMPILE})
  add_executable(${name} count.cpp)
  target_link_libraries(${name} ${name}-words)
  target_link_options(${name} PRIVATE ${FLAGS_LINK})

  add_test(NAME ${name}-counts COMMAND ${name} "The cat, the dog; THE end." "a cat")
  set_tests_properties(${name}-counts PROPERTIES PASS_REGULAR_EXPRESSION "^the 3\ncat 2\na 1\n$")
  add_test(NAME ${name}-throws COMMAND ${name} "fine" ", ;")
  set_tests_properties(${name}-throws PROPERTIES PASS_REGULAR_EXPRESSION "^no words in ', ;'\n$")
endfunction()

add_word_count(stock)
add_word_count(auspex COMPILE -fpass-plugin=${AUSPEX_PLUGIN})
add_word_count(auspex-thin-lto
  COMPILE -fpass-plugin=${AUSPEX_PLUGIN} -flto=thin
  LINK -Oz -flto=thin -fuse-ld=lld LINKER:--load-pass-plugin=${AUSPEX_PLUGIN})

add_test(NAME auspex-is-smaller
  COMMAND ${CMAKE_COMMAND} -DSIZE_TOOL=${SIZE_TOOL} -DSMALLER=$<TARGET_FILE:auspex>
          -DLARGER=$<TARGET_FILE:stock> -P ${CMAKE_CURRENT_SOURCE_DIR}/is_smaller.cmake)
