// A small game: walk on terrain under a HUD, open a door, shoot marks, carry a crate, save, change levels.
//
// game LEVEL.toml... [--play KEYS] [--picture FILE.png]
//
// --play holds each of its keys for one frame of a tenth of a second, and then ends. --picture saves the last frame.
#include <chrono>
#include <cstdio>
#include <optional>

#include "../window.hpp"
#include "hud.hpp"
#include "level.hpp"

namespace {

constexpr uint32_t width = 960, height = 540;
constexpr double metres_per_second = 4, radians_per_second = 1.5;

struct Options {
    std::vector<std::string> levels;
    std::string play, picture;
};

Options parse(const std::vector<std::string>& words) {
    Options options;
    for (size_t i = 0; i < words.size(); i++) {
        if (words[i] == "--play") options.play = words.at(++i);
        else if (words[i] == "--picture") options.picture = words.at(++i);
        else options.levels.push_back(words[i]);
    }
    if (options.levels.empty()) throw std::runtime_error("name the levels, such as meadow.toml and desert.toml beside this sample");
    return options;
}

// Returns what there is to tell, if anything.
std::string play(Level& level, const Keys& keys, double seconds) {
    auto is_held = [&](char key) { return keys.held.find(key) != keys.held.npos; };
    auto axis = [&](char more, char less) { return seconds * (is_held(more) - is_held(less)); };
    level.walk(metres_per_second * axis('w', 's'), metres_per_second * axis('d', 'a'),
               radians_per_second * axis('j', 'l'), radians_per_second * axis('i', 'k'));
    level.swing_doors(2 * radians_per_second * seconds);
    std::string news;
    for (char key : keys.pressed) {
        if (key == 'e') news = level.use();
        if (key == 'f') news = level.shoot();
        if (key == 'p') {
            // A full disk is no reason to end the game.
            const bool is_saved = sastrugi_scene_save(level.scene, "saved.toml", {}, nullptr) == SASTRUGI_STATUS_OK;
            if (!is_saved) std::fprintf(stderr, "%s\n", sastrugi_last_error());
            news = is_saved ? "saved" : "not saved";
        }
    }
    return news;
}

void lay_out(Hud& hud, const std::string& selected, const std::string& news) {
    hud.clear();
    hud.bar({width / 2.f - 8, height / 2.f - 1, 16, 2}, {255, 255, 255, 200});
    hud.bar({width / 2.f - 1, height / 2.f - 8, 2, 16}, {255, 255, 255, 200});
    hud.text(width / 2.f + 16, height / 2.f + 16, 2, selected);
    hud.text(12, 12, 3, news);
    hud.text(12, height - 30, 2, "wasd walk   ijkl look   e use   f shoot   p save   n next level");
}

void run(const Options& options) {
    NativeWindow window("A game on Sastrugi", width, height);
    auto surface_desc = defaults(sastrugi_surface_desc_init);
    window.describe(surface_desc);
    auto frame_desc = defaults(sastrugi_frame_desc_init);
    frame_desc.size[0] = surface_desc.size[0] = width;
    frame_desc.size[1] = surface_desc.size[1] = height;
    frame_desc.read_srgb = !options.picture.empty();
    auto engine_desc = defaults(sastrugi_engine_desc_init);
    engine_desc.for_surface = &surface_desc;
    const sastrugi::Engine engine = make(sastrugi_engine_create, &engine_desc);
    const sastrugi::Surface surface = make(sastrugi_surface_create, engine, &surface_desc);

    // The first level is waited for. Later ones load, upload and compile while the game goes on.
    std::optional<Level> level(make(sastrugi_scene_load, options.levels[0].c_str(), nullptr));
    check(sastrugi_engine_compile_materials(engine, level->scene, &frame_desc));
    auto in_background = defaults(sastrugi_load_desc_init);
    in_background.in_background = true;
    sastrugi::Scene next;
    size_t level_count = 0, played = 0;

    Hud hud;
    std::string shown_news;
    sastrugi::Frame last_frame;
    const bool is_scripted = !options.play.empty();
    auto then = std::chrono::steady_clock::now();
    while (!window.was_closed() && !(is_scripted && played == options.play.size() && !next)) {
        const auto now = std::chrono::steady_clock::now();
        const double seconds = is_scripted ? 0.1 : std::min(std::chrono::duration<double>(now - then).count(), 0.25);
        then = now;
        Keys keys = window.keys;
        if (is_scripted) keys.held = keys.pressed = next ? "" : options.play.substr(played++, 1);

        std::string news;
        if (!next && keys.pressed.find('n') != keys.pressed.npos) {
            next = make(sastrugi_scene_load, options.levels[++level_count % options.levels.size()].c_str(), &in_background);
            news = "loading";
        } else if (next && make(sastrugi_engine_prepare, engine, next, &frame_desc)) {
            level.emplace(std::move(next));
            news = "next level";
        }
        if (const std::string own = play(*level, keys, seconds); !own.empty()) news = own;
        if (!news.empty()) std::puts((shown_news = news).c_str());

        const SastrugiInstanceId selected = level->selected();
        auto outline = defaults(sastrugi_outline_desc_init);
        outline.instances = &selected;
        outline.instance_count = 1;
        lay_out(hud, level->name_of(selected), shown_news);
        const SastrugiOverlayDesc overlay = hud.overlay();
        frame_desc.time += seconds;
        SastrugiFrameDesc with_hud = frame_desc;
        with_hud.outlines = &outline;
        with_hud.outline_count = selected.id != 0;
        with_hud.overlays = &overlay;
        with_hud.overlay_count = 1;
        make(sastrugi_engine_present, engine, level->scene, &with_hud, surface);
        while (auto frame = make(sastrugi_engine_take_frame, engine, is_scripted)) last_frame = std::move(frame);
    }
    if (!options.picture.empty()) check(sastrugi_frame_save_image(last_frame, options.picture.c_str()));
}

}  // namespace

int main(int argc, char** argv) try {
    run(parse({argv + 1, argv + argc}));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
