# Each script installs Auspex outside the checkout, and uses it as a user would. Run by ctest/install.sh.
cmake_minimum_required(VERSION 3.20)
project(InstalledAuspex NONE)
enable_testing()

file(GLOB scripts "*.test.sh")
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND bash ${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
