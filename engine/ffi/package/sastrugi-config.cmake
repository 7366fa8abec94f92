# Defines the targets sastrugi::sastrugi (the shared library), sastrugi::command and, on Linux,
# sastrugi::static.
if(TARGET sastrugi::sastrugi)
    return()
endif()
get_filename_component(_sastrugi_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(sastrugi::sastrugi SHARED IMPORTED)
add_executable(sastrugi::command IMPORTED)
set_target_properties(sastrugi::sastrugi PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_sastrugi_root}/include")

if(WIN32)
    set_target_properties(sastrugi::sastrugi PROPERTIES
        IMPORTED_LOCATION "${_sastrugi_root}/bin/sastrugi.dll"
        IMPORTED_IMPLIB "${_sastrugi_root}/lib/sastrugi.lib")
    set_target_properties(sastrugi::command PROPERTIES
        IMPORTED_LOCATION "${_sastrugi_root}/bin/sastrugi.exe")
else()
    set_target_properties(sastrugi::sastrugi PROPERTIES
        IMPORTED_LOCATION "${_sastrugi_root}/lib/libsastrugi.so.1"
        IMPORTED_SONAME libsastrugi.so.1)
    set_target_properties(sastrugi::command PROPERTIES
        IMPORTED_LOCATION "${_sastrugi_root}/bin/sastrugi")

    add_library(sastrugi::static STATIC IMPORTED)
    set_target_properties(sastrugi::static PROPERTIES
        IMPORTED_LOCATION "${_sastrugi_root}/lib/libsastrugi.a"
        INTERFACE_INCLUDE_DIRECTORIES "${_sastrugi_root}/include"
        INTERFACE_LINK_LIBRARIES "${_sastrugi_root}/lib/sastrugi/libshaderc.so.1;stdc++;pthread;dl;m")
endif()
unset(_sastrugi_root)
