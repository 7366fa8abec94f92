// Ownership and errors for sastrugi.h, in C++17.
//
// An owner converts to its handle, so every C function takes it as it is:
//
//     auto model = sastrugi::make(sastrugi_model_load, "rock.glb", nullptr);  // a sastrugi::Model
//     auto id = sastrugi::make(sastrugi_scene_add_model, scene, model);
//     sastrugi::check(sastrugi_scene_frame_all(scene, 1280, 720));
#ifndef SASTRUGI_HPP
#define SASTRUGI_HPP

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "sastrugi.h"

namespace sastrugi {

class Error : public std::runtime_error {
public:
    Error(SastrugiStatus status, const char* message) : std::runtime_error(message), status_(status) {}
    SastrugiStatus status() const noexcept { return status_; }

private:
    SastrugiStatus status_;
};

// Throws an Error for a failure. Without exceptions it prints the message and aborts, so call the C
// function and test its status wherever a failure is to be survived.
inline void check(SastrugiStatus status) {
    if (status == SASTRUGI_STATUS_OK) return;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw Error(status, sastrugi_last_error());
#else
    std::fprintf(stderr, "sastrugi: %s\n", sastrugi_last_error());
    std::abort();
#endif
}

namespace detail {

inline void destroy(SastrugiDisplacement handle) { sastrugi_displacement_destroy(handle); }
inline void destroy(SastrugiEngine handle) { sastrugi_engine_destroy(handle); }
inline void destroy(SastrugiFrame handle) { sastrugi_frame_destroy(handle); }
inline void destroy(SastrugiLayerMap handle) { sastrugi_layer_map_destroy(handle); }
inline void destroy(SastrugiModel handle) { sastrugi_model_destroy(handle); }
inline void destroy(SastrugiMount handle) { sastrugi_mount_destroy(handle); }
inline void destroy(SastrugiScene handle) { sastrugi_scene_destroy(handle); }
inline void destroy(SastrugiShaderPack handle) { sastrugi_shader_pack_destroy(handle); }
inline void destroy(SastrugiSurface handle) { sastrugi_surface_destroy(handle); }
inline void destroy(SastrugiTerrain handle) { sastrugi_terrain_destroy(handle); }
inline void destroy(SastrugiTexture handle) { sastrugi_texture_destroy(handle); }
inline void destroy(SastrugiTrails handle) { sastrugi_trails_destroy(handle); }
inline void destroy(SastrugiTriangles handle) { sastrugi_triangles_destroy(handle); }
inline void destroy(SastrugiZone handle) { sastrugi_zone_destroy(handle); }

template <class T, class = void> inline constexpr bool is_handle = false;
template <class T> inline constexpr bool is_handle<T, decltype(detail::destroy(std::declval<T>()))> = true;

template <class T, class = void> inline constexpr bool has_size = false;
template <class T> inline constexpr bool has_size<T, std::void_t<decltype(T::struct_size)>> = true;

// What the parameter so many from the end points to.
template <std::size_t back, class... Params>
using Result = std::remove_pointer_t<std::tuple_element_t<sizeof...(Params) - back, std::tuple<Params...>>>;

}  // namespace detail

// Destroys its handle when it goes.
template <class Handle> class Owner {
public:
    Owner() noexcept = default;
    explicit Owner(Handle handle) noexcept : handle_(handle) {}
    Owner(Owner&& other) noexcept : handle_(other.release()) {}
    Owner& operator=(Owner other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Owner() { detail::destroy(handle_); }

    operator Handle() const noexcept { return handle_; }
    explicit operator bool() const noexcept { return handle_.id != 0; }
    Handle release() noexcept { return std::exchange(handle_, Handle{}); }

private:
    Handle handle_{};
};

using Displacement = Owner<SastrugiDisplacement>;
using Engine = Owner<SastrugiEngine>;
using Frame = Owner<SastrugiFrame>;
using LayerMap = Owner<SastrugiLayerMap>;
using Model = Owner<SastrugiModel>;
using Mount = Owner<SastrugiMount>;
using Scene = Owner<SastrugiScene>;
using ShaderPack = Owner<SastrugiShaderPack>;
using Surface = Owner<SastrugiSurface>;
using Terrain = Owner<SastrugiTerrain>;
using Texture = Owner<SastrugiTexture>;
using Trails = Owner<SastrugiTrails>;
using Triangles = Owner<SastrugiTriangles>;
using Zone = Owner<SastrugiZone>;

// A descriptor with its defaults: `auto light = sastrugi::defaults(sastrugi_light_desc_init)`.
template <class Desc> Desc defaults(SastrugiStatus (*init)(Desc*, std::size_t)) {
    Desc desc{};
    check(init(&desc, sizeof desc));
    return desc;
}

// Calls a function whose last parameter is its result, and returns that. A handle comes in an Owner.
template <class... Params, class... Args> auto make(SastrugiStatus (*function)(Params...), const Args&... args) {
    detail::Result<1, Params...> result{};
    if constexpr (detail::has_size<decltype(result)>) result.struct_size = sizeof result;
    check(function(args..., &result));
    if constexpr (detail::is_handle<decltype(result)>) {
        return Owner<decltype(result)>(result);
    } else {
        return result;
    }
}

// Calls a function whose last two parameters are an array and its length, and returns a copy.
template <class... Params, class... Args> auto list(SastrugiStatus (*function)(Params...), const Args&... args) {
    detail::Result<2, Params...> first = nullptr;
    std::size_t count = 0;
    check(function(args..., &first, &count));
    return std::vector(first, first + count);
}

}  // namespace sastrugi

#endif
