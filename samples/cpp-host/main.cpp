// A host with its own device, window and object, which it composes with a scene that Sastrugi draws.
//
// cpp-host SCENE.toml [--size W H] [--frames N] [--save FILE.pfm] [--validate]
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string>

#include "cube.hpp"
#include "gpu.hpp"

using sastrugi::check, sastrugi::defaults, sastrugi::make;

namespace {

struct Options {
    std::string scene, save;
    VkExtent2D size{960, 540};
    uint64_t frames = UINT64_MAX;
    bool validate = false;
};

Options parse(const std::vector<std::string>& words) {
    Options options;
    for (size_t i = 0; i < words.size(); i++) {
        auto number = [&] { return uint32_t(std::stoul(words.at(++i))); };
        if (words[i] == "--size") options.size = {number(), number()};
        else if (words[i] == "--frames") options.frames = std::max(number(), 1u);
        else if (words[i] == "--save") options.save = words.at(++i);
        else if (words[i] == "--validate") options.validate = true;
        else options.scene = words[i];
    }
    if (options.scene.empty()) throw std::runtime_error("name a scene, such as scene.toml beside this sample");
    return options;
}

// Column by column.
using Matrix = std::array<double, 16>;

Matrix operator*(const Matrix& a, const Matrix& b) {
    Matrix product{};
    for (int i = 0; i < 64; i++) product[i / 4] += a[i % 4 * 4 + i / 4 % 4] * b[i / 16 * 4 + i % 4];
    return product;
}

Matrix moved(double x, double y, double z) { return {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1}; }

Matrix turned_about_y(double radians) {
    const double c = std::cos(radians), s = std::sin(radians);
    return {c, 0, -s, 0, 0, 1, 0, 0, s, 0, c, 0, 0, 0, 0, 1};
}

// 50 degrees from top to bottom, into Vulkan's clip space, with reversed depth from 0.1 m to 500 m.
Matrix perspective(VkExtent2D size) {
    const double near_m = 0.1, far_m = 500, focal = 1 / std::tan(std::acos(-1) * 25 / 180), z = near_m / (far_m - near_m);
    return {focal * size.height / size.width, 0, 0, 0, 0, -focal, 0, 0, 0, 0, z, -1, 0, 0, z * far_m, 0};
}

SastrugiVulkanImage target(const Image& image, VkImageLayout layout) {
    return {uint64_t(image.image), image.format, layout, {image.size.width, image.size.height, image.size.depth}};
}

void save(const std::string& path, VkExtent2D size, const std::vector<float>& rgb) {
    std::ofstream file(path, std::ios::binary);
    file << "PF\n" << size.width << ' ' << size.height << "\n-1\n";
    file.write(reinterpret_cast<const char*>(rgb.data()), std::streamsize(rgb.size() * sizeof(float)));
    if (!file.flush()) throw std::runtime_error(path + " cannot be written");
}

void run(const Options& options, std::atomic<int>* messages) {
    const auto [width, height] = options.size;
    NativeWindow window("Sastrugi in a C++ host", width, height);
    Gpu gpu(window, options.size, messages);

    // 1. Start an engine on the host's device. It is declared after `gpu`, and so goes before it.
    const char* validation = options.validate ? "gpu.validation=true" : "gpu.validation=false";
    auto engine_desc = defaults(sastrugi_engine_desc_init);
    engine_desc.vulkan = gpu.shared();
    engine_desc.settings = &validation;
    engine_desc.setting_count = 1;
    sastrugi::Engine engine = make(sastrugi_engine_create, &engine_desc);
    sastrugi::Scene scene = make(sastrugi_scene_load, options.scene.c_str(), nullptr);
    check(sastrugi_engine_use_scene_settings(engine, scene));

    // 2. Make the images for it to fill, and say in which layouts the host wants them back.
    const SastrugiFogGrid grid = make(sastrugi_engine_get_fog_grid, engine, width, height);
    const VkImageUsageFlags filled = VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    const Image color = gpu.create_image(VK_FORMAT_R16G16B16A16_SFLOAT, {width, height, 1},
                                         filled | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    const Image depth = gpu.create_image(VK_FORMAT_D32_SFLOAT, {width, height, 1},
                                         filled | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    const Image fog = gpu.create_image(VK_FORMAT_R16G16B16A16_SFLOAT, {grid.size[0], grid.size[1], grid.size[2]},
                                       filled | VK_IMAGE_USAGE_SAMPLED_BIT);
    auto targets = defaults(sastrugi_targets_desc_init);
    targets.linear = target(color, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    targets.depth = target(depth, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    targets.fog = target(fog, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);

    auto frame_desc = defaults(sastrugi_frame_desc_init);
    frame_desc.size[0] = width;
    frame_desc.size[1] = height;
    frame_desc.read_srgb = false;
    const Cube cube(gpu, color, depth, fog);
    const VkSemaphore timeline = gpu.create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);

    for (uint64_t frame = 0; frame < options.frames && !window.was_closed(); frame++) {
        // 3. Give it the host's camera.
        frame_desc.time = double(frame) / 60;
        const Matrix view_from_world = turned_about_y(-0.3) * moved(-3, -2.5, -8), clip_from_view = perspective(options.size);
        float projection[16];
        std::copy(clip_from_view.begin(), clip_from_view.end(), projection);
        check(sastrugi_scene_set_camera_matrices(scene, view_from_world.data(), projection));

        // 4. The two take turns with the images. Sastrugi signals the odd values, and the host the even.
        targets.wait = {uint64_t(timeline), 2 * frame};
        targets.signal = {uint64_t(timeline), 2 * frame + 1};
        make(sastrugi_engine_submit_to, engine, scene, &frame_desc, &targets);
        // Finished frames hold timings and counters.
        while (make(sastrugi_engine_take_frame, engine, false)) {}

        // 5. Draw on top.
        CubeConstants constants{{}, {grid.uv_per_pixel[0], grid.uv_per_pixel[1]}, grid.depth_scale, grid.w_scale, grid.w_bias};
        const Matrix clip_from_cube = clip_from_view * view_from_world * moved(0, 1.4, 0) * turned_about_y(frame_desc.time);
        std::copy(clip_from_cube.begin(), clip_from_cube.end(), constants.clip_from_cube);
        const VkCommandBuffer commands = gpu.begin();
        cube.draw(commands, constants);
        transition(commands, color.image, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
        gpu.present(color, {timeline, 2 * frame + 1}, {timeline, 2 * frame + 2});
    }
    gpu.wait_idle();
    if (!options.save.empty()) save(options.save, options.size, gpu.read_back(color));
    const char* own_checks = make(sastrugi_engine_get_info, engine).validation_messages;
    if (*own_checks) throw std::runtime_error(own_checks);
}

}  // namespace

int main(int argc, char** argv) try {
    const Options options = parse({argv + 1, argv + argc});
    std::atomic<int> messages = 0;
    run(options, options.validate ? &messages : nullptr);
    if (options.validate) std::printf("%d validation messages\n", messages.load());
    return messages == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
