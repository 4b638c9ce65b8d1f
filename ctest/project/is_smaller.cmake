# Fails unless the program SMALLER has less text and data than the program LARGER.

function(linked_bytes program result)
  execute_process(COMMAND ${SIZE_TOOL} ${program} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "\n *([0-9]+)[ \t]+([0-9]+)" row "${table}")
  math(EXPR bytes "${CMAKE_MATCH_1} + ${CMAKE_MATCH_2}")
  set(${result} ${bytes} PARENT_SCOPE)
endfunction()

linked_bytes(${SMALLER} smaller)
linked_bytes(${LARGER} larger)
if(NOT smaller LESS larger)
  message(FATAL_ERROR "${SMALLER} has ${smaller} bytes, and ${LARGER} has ${larger}")
endif()
