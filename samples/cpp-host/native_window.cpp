// Shows a scene or a model in the program's own window: native-window FILE [FRAMES]
#include <cstdio>
#include <sastrugi.hpp>
#include <string>

#include "window.hpp"

using sastrugi::check, sastrugi::defaults, sastrugi::make;

int main(int argc, char** argv) try {
    if (argc < 2) throw std::runtime_error("usage: native-window FILE [FRAMES]");
    const long frames = argc > 2 ? std::stol(argv[2]) : -1;
    const uint32_t width = 640, height = 360;
    NativeWindow window("Sastrugi", width, height);
    auto print = [](void*, SastrugiLogLevel, const char* message) { std::fprintf(stderr, "%s\n", message); };
    check(sastrugi_set_log(print, nullptr, SASTRUGI_LOG_WARNING));

    auto surface_desc = defaults(sastrugi_surface_desc_init);
    window.describe(surface_desc);
    auto frame_desc = defaults(sastrugi_frame_desc_init);
    frame_desc.size[0] = surface_desc.size[0] = width;
    frame_desc.size[1] = surface_desc.size[1] = height;
    frame_desc.read_srgb = false;

    auto engine_desc = defaults(sastrugi_engine_desc_init);
    engine_desc.for_surface = &surface_desc;
    sastrugi::Engine engine = make(sastrugi_engine_create, &engine_desc);
    sastrugi::Surface surface = make(sastrugi_surface_create, engine, &surface_desc);

    // An empty scene is shown while the file loads.
    auto how = defaults(sastrugi_load_desc_init);
    how.in_background = true;
    sastrugi::Scene scene = make(sastrugi_scene_create), loading = make(sastrugi_scene_load, argv[1], &how);
    for (long shown = 0; shown != frames && !window.was_closed(); shown += !loading) {
        SastrugiBool is_done = false;
        if (loading) check(sastrugi_scene_poll(loading, &is_done, nullptr));
        if (is_done) {
            scene = std::move(loading);
            check(sastrugi_engine_use_scene_settings(engine, scene));
        }
        frame_desc.time = double(shown) / 60;
        make(sastrugi_engine_present, engine, scene, &frame_desc, surface);
        // The last frame is waited for.
        while (sastrugi::Frame frame = make(sastrugi_engine_take_frame, engine, shown + 1 == frames)) {
            auto triangles = make(sastrugi_frame_get_counter, frame, "triangles");
            std::printf("%s triangles\n", std::to_string(triangles).c_str());
        }
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
