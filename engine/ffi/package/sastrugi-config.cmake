# Defines the targets sastrugi::sastrugi (the shared library), sastrugi::static and sastrugi::command.
if(TARGET sastrugi::sastrugi)
    return()
endif()
get_filename_component(_sastrugi_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(sastrugi::sastrugi SHARED IMPORTED)
set_target_properties(sastrugi::sastrugi PROPERTIES
    IMPORTED_LOCATION "${_sastrugi_root}/lib/libsastrugi.so.1"
    IMPORTED_SONAME libsastrugi.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_sastrugi_root}/include")

add_library(sastrugi::static STATIC IMPORTED)
set_target_properties(sastrugi::static PROPERTIES
    IMPORTED_LOCATION "${_sastrugi_root}/lib/libsastrugi.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_sastrugi_root}/include"
    INTERFACE_LINK_LIBRARIES "${_sastrugi_root}/lib/sastrugi/libshaderc.so.1;stdc++;pthread;dl;m")

add_executable(sastrugi::command IMPORTED)
set_target_properties(sastrugi::command PROPERTIES
    IMPORTED_LOCATION "${_sastrugi_root}/bin/sastrugi")
unset(_sastrugi_root)
