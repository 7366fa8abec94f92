// A level and its player. The scene is the only copy of the world: all questions go to it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <sastrugi.hpp>
#include <string>
#include <vector>

using sastrugi::check, sastrugi::defaults, sastrugi::list, sastrugi::make;
using Vector = std::array<double, 3>;

inline Vector along(Vector from, Vector direction, double metres) {
    for (size_t axis = 0; axis < 3; axis++) from[axis] += direction[axis] * metres;
    return from;
}

class Level {
public:
    const sastrugi::Scene scene;

    explicit Level(sastrugi::Scene loaded) : scene(std::move(loaded)) {
        const auto camera = make(sastrugi_scene_get_camera, scene);
        std::copy_n(camera.position, 3, eye_.begin());
        const auto [x, y, z, w] = camera.rotation;
        yaw_ = std::atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y));
        pitch_ = std::asin(std::clamp(2.0 * (w * x - y * z), -1.0, 1.0));
        // Splitting gives each hut's door an instance of its own.
        for (auto hut : list(sastrugi_scene_list_instances_named, scene, "hut")) {
            check(sastrugi_scene_split_instance(scene, hut));
        }
    }

    // `ahead` and `right` are metres, and the turns radians. Walls stop the player.
    void walk(double ahead, double right, double turn_left, double turn_up) {
        yaw_ += turn_left;
        pitch_ = std::clamp(pitch_ + turn_up, -1.4, 1.4);
        const double sine = std::sin(yaw_), cosine = std::cos(yaw_), metres = std::hypot(ahead, right);
        const Vector step{right * cosine - ahead * sine, 0, -right * sine - ahead * cosine};
        const bool is_free = metres == 0 || !cast(along(eye_, down, 1.2), step, metres + 0.4).is_hit;
        const Vector next = along(eye_, step, is_free);
        // The ray starts far up, since a level's camera may stand below a hill.
        const auto ground = cast(along(next, down, -100), down, 1000, true);
        if (ground.is_hit) eye_ = {next[0], ground.position[1] + eye_height, next[2]};
        check(sastrugi_scene_look_at(scene, eye_.data(), along(eye_, gaze(), 1).data()));
        if (held_.id) place(held_, along(along(eye_, gaze(), 2.5), down, 0.9));
    }

    // Turns the doors that are on their way.
    void swing_doors(double radians) {
        for (const auto [id, goal] : door_goals_) {
            const SastrugiInstanceId door{id};
            SastrugiTransform pose = make(sastrugi_scene_get_instance_info, scene, door).local_transform;
            const double angle = angle_of(pose) + std::clamp(goal - angle_of(pose), -radians, radians);
            pose.rotation[1] = float(std::sin(angle / 2));
            pose.rotation[3] = float(std::cos(angle / 2));
            check(sastrugi_scene_set_local_transforms(scene, &door, &pose, 1));
        }
    }

    // The crate that is carried, or else the door or crate that is looked at within reach, or none.
    SastrugiInstanceId selected() const {
        const SastrugiInstanceId id = held_.id ? held_ : cast(eye_, gaze(), 5).instance;
        return name_of(id) == "door" || name_of(id) == "crate" ? id : SastrugiInstanceId{};
    }

    std::string name_of(SastrugiInstanceId id) const {
        const char* name = id.id ? make(sastrugi_scene_get_instance_info, scene, id).name : nullptr;
        return name ? name : "";
    }

    // Opens or shuts the selected door, or takes or drops the crate. Returns what happened.
    std::string use() {
        const SastrugiInstanceId id = selected();
        if (!id.id) return "nothing in reach";
        if (name_of(id) == "door") {
            const bool is_shut = angle_of(make(sastrugi_scene_get_instance_info, scene, id).local_transform) < open_angle / 2;
            door_goals_[id.id] = is_shut ? open_angle : 0;
            return is_shut ? "door opens" : "door shuts";
        }
        if (!held_.id) {
            held_ = id;
            return "crate taken";
        }
        const auto below = cast(along(along(eye_, gaze(), 2.5), down, -0.5), down, 1000);
        if (!below.is_hit) return "nothing to stand it on";
        place(std::exchange(held_, {}), {below.position[0], below.position[1], below.position[2]});
        return "crate dropped";
    }

    // Leaves a mark where the player looks. It stays on a door that swings, or a crate that is carried.
    std::string shoot() {
        const SastrugiRayHit hit = cast(eye_, gaze(), 1000);
        if (!hit.is_hit) return "missed";
        auto mark = defaults(sastrugi_decal_desc_init);
        mark.material = mark_material();
        std::copy_n(hit.position, 3, mark.position);
        mark.size[0] = mark.size[1] = 0.4f;
        mark.size[2] = 0.06f;
        check(sastrugi_decal_desc_face(&mark, hit.normal));
        const SastrugiDecalId id = make(sastrugi_scene_add_decal, scene, &mark);
        if (make(sastrugi_scene_get_instance_info, scene, hit.instance).kind == SASTRUGI_INSTANCE_PLACED) {
            check(sastrugi_scene_set_decal_parent(scene, id, hit.instance));
        }
        return "hit";
    }

private:
    static constexpr Vector down{0, -1, 0};
    static constexpr double eye_height = 1.7, open_angle = 1.6;

    static double angle_of(const SastrugiTransform& pose) { return 2 * std::atan2(pose.rotation[1], pose.rotation[3]); }

    Vector gaze() const {
        return {-std::sin(yaw_) * std::cos(pitch_), std::sin(pitch_), -std::cos(yaw_) * std::cos(pitch_)};
    }

    // Rays pass through what is carried.
    SastrugiRayHit cast(Vector from, Vector toward, double metres, bool only_terrain = false) const {
        auto filter = defaults(sastrugi_ray_filter_desc_init);
        filter.placed = !only_terrain;
        filter.ignored = &held_;
        filter.ignored_count = held_.id != 0;
        const SastrugiRayCast ray{{from[0], from[1], from[2]}, {toward[0], toward[1], toward[2]}, metres};
        return make(sastrugi_scene_cast_rays, scene, &ray, 1, &filter);
    }

    void place(SastrugiInstanceId id, Vector position) const {
        SastrugiTransform pose = make(sastrugi_scene_get_instance, scene, id).transform;
        std::copy_n(position.begin(), 3, pose.position);
        check(sastrugi_scene_set_transforms(scene, &id, &pose, 1));
    }

    // A splash of paint. A level that has been shot at, and perhaps saved, has one already.
    SastrugiMaterialId mark_material() const {
        const auto marks = list(sastrugi_scene_list_decals, scene);
        if (!marks.empty()) return make(sastrugi_scene_get_decal, scene, marks[0]).material;
        const uint32_t side = 64, size[3] = {side, side, 1};
        std::vector<uint8_t> texels;
        for (uint32_t at = 0; at < side * side; at++) {
            const double x = (at % side + 0.5) / side - 0.5, y = (at / side + 0.5) / side - 0.5, turn = std::atan2(y, x);
            const double inside = 0.32 + 0.08 * std::sin(7 * turn) + 0.05 * std::sin(4 * turn + 1) - std::hypot(x, y);
            texels.insert(texels.end(), {220, 20, 30, uint8_t(255 * std::clamp(inside * 40, 0.0, 1.0))});
        }
        const sastrugi::Texture splash = make(sastrugi_texture_from_rgba8, size, texels.data(), nullptr);
        auto paint = defaults(sastrugi_material_desc_init);
        std::fill_n(paint.base_color, 4, 1.f);
        paint.roughness = 0.25f;
        const SastrugiMaterialId id = make(sastrugi_scene_add_material, scene, &paint);
        check(sastrugi_scene_set_material_texture(scene, id, SASTRUGI_SLOT_BASE_COLOR, splash, 0, nullptr));
        return id;
    }

    Vector eye_{};
    double yaw_ = 0, pitch_ = 0;
    SastrugiInstanceId held_{};
    std::map<uint64_t, double> door_goals_;
};
