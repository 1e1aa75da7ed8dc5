# How sources are compiled. docs/developing.md says why.

# commgauge_add_files(TARGET UNIT FILE...)
#
# The files of a unit are compiled as one, so the names in their unnamed namespaces must differ.
function(commgauge_add_files target unit)
  # Clang's analyser looks into included .cpp files only from a file with this word in its name.
  string(MAKE_C_IDENTIFIER UnifiedSource_${unit} group)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${COMMGAUGE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# commgauge_add_folders(TARGET FOLDER... [EXCEPT FILE...])
#
# Their source files become one unit, which is named after the first folder.
function(commgauge_add_folders target first)
  cmake_parse_arguments(arg "" "" "EXCEPT" ${first} ${ARGN})
  list(TRANSFORM arg_UNPARSED_ARGUMENTS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  list(REMOVE_ITEM files "" ${arg_EXCEPT})
  commgauge_add_files(${target} ${first} ${files})
endfunction()

# commgauge_library(NAME [LEVEL 1|2] FOLDERS FOLDER... [EXCEPT FILE...] [USES TARGET...])
#
# A Release build optimises it at LEVEL, or else fully.
function(commgauge_library name)
  cmake_parse_arguments(arg "" "LEVEL" "FOLDERS;USES" ${ARGN})
  set(target commgauge_${name})
  add_library(${target} STATIC)
  add_library(commgauge::${name} ALIAS ${target})
  commgauge_add_folders(${target} ${arg_FOLDERS})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PUBLIC ${arg_USES})
  if(DEFINED arg_LEVEL)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O${arg_LEVEL}>)
  endif()
  # SimGrid loads the program as a shared object, and each rank needs its own copy of every static
  # variable. Every build has these flags, so that all can share one cache of objects.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition
                                           $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endfunction()
