# Writes OUTPUT from TEMPLATE, with the --help of each of PROGRAM's commands in place of @commands@.

function(read_help variable)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

read_help(overview)
string(REGEX MATCHALL "\n  [a-z]+  " names "${overview}")
set(commands "")
foreach(name IN LISTS names)
  string(STRIP "${name}" name)
  read_help(help ${name})
  string(REGEX REPLACE "\nExit codes.*" "" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  # Each flag becomes a tagged paragraph, and each heading a plain one.
  string(REGEX REPLACE "\n      +([^\\ ])" "  \\1" help "${help}")
  string(REGEX REPLACE "\n +([^ \n]+(,? [^ \n]+)*)  +" "\n.TP\n.B \\1\n" help "${help}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" help "${help}")
  string(REPLACE "\nUsage:" "\n.PP\nUsage:" help "${help}")
  string(APPEND commands ".SS ${name}\n${help}\n")
endforeach()
configure_file(${TEMPLATE} ${OUTPUT} @ONLY)
