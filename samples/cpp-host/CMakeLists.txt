cmake_minimum_required(VERSION 3.21)
project(sastrugi_cpp_host LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(sastrugi 0.1 REQUIRED)

# Only its own window, with no Vulkan of its own.
add_executable(native-window native_window.cpp)
# A small game, which keeps no copy of its world.
add_executable(game game/main.cpp)
if(WIN32)
    target_link_libraries(game PRIVATE sastrugi::sastrugi)
    target_link_libraries(native-window PRIVATE sastrugi::sastrugi)
    add_custom_command(TARGET native-window POST_BUILD COMMAND_EXPAND_LISTS
        COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_RUNTIME_DLLS:native-window> $<TARGET_FILE_DIR:native-window>)
    # The other program is written for X11.
    return()
endif()
find_package(X11 REQUIRED)
target_link_libraries(native-window PRIVATE sastrugi::static X11::X11)
target_link_libraries(game PRIVATE sastrugi::sastrugi X11::X11)

find_package(Vulkan REQUIRED)
foreach(shader cube.vert cube.frag)
    add_custom_command(OUTPUT ${shader}.inc DEPENDS ${shader} cube.glsl
        COMMAND Vulkan::glslc -mfmt=c "${CMAKE_CURRENT_SOURCE_DIR}/${shader}" -o ${shader}.inc
        VERBATIM)
endforeach()

# Its own device, window and object, composed with Sastrugi's scene.
add_executable(cpp-host main.cpp gpu.cpp cube.cpp cube.vert.inc cube.frag.inc)
target_include_directories(cpp-host PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(cpp-host PRIVATE sastrugi::sastrugi Vulkan::Vulkan X11::X11)
