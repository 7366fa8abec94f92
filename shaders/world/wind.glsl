// Baked wind: how far a branch has moved. `docs/foliage.md` describes the texture.
//
// The texture's wind blows along X. Turning its poses into another wind would tear the joints apart,
// so the offsets that they give are turned instead.
#ifndef WORLD_WIND
#define WORLD_WIND

#include "world/scene.glsl"

// A quaternion and a position, as 16-bit snorm.
layout(std430) readonly buffer WindPoses { u64vec2 wind_poses[]; };

// Whether any instance needs its `hook_weights`.
bool has_hooks_or_wind() {
#ifdef HAS_WIND
    return true;
#else
    return globals.any_raster_hooks != 0;
#endif
}

// An instance's wind at one moment.
struct Sway {
    // What a grid step of the texture's offsets comes to; the rest is valid only above 0.
    float metres;
    mat3 world_from_texture;
    WindInfo wind;
    // Where the frames before and after start, and how much the second counts.
    uvec2 frames;
    float share;
};

// `weight` is that of the instance's offset.
float sway_metres(FrameState state, InstanceTransform transform, InstanceInfo info, float weight) {
#ifdef HAS_WIND
    precise float metres = abs(transform.signed_scale) * info.wind_strength * state.wind_strength * weight;
    return metres;
#else
    return 0.0;
#endif
}

Sway sway_at(FrameState state, InstanceTransform transform, InstanceInfo info, float weight) {
    // Left undefined, the rest would be carried from one turn of a loop to the next.
    Sway sway = Sway(0.0, mat3(0), WindInfo(vec3(0), 0.0, 0, 0, 0, 0.0, 0, 0.0, 0.0, 0), uvec2(0), 0.0);
    sway.metres = sway_metres(state, transform, info, weight);
    if (sway.metres > 0.0) {
        sway.wind = meshes[info.mesh].wind;
        precise float frame = fract(state.time * sway.wind.loops_per_second + uintBitsToFloat(info.deformation)) * float(sway.wind.frames);
        uint before = min(uint(frame), sway.wind.frames - 1), after = before + 1 < sway.wind.frames ? before + 1 : 0;
        sway.frames = sway.wind.first_pose + uvec2(before, after) * sway.wind.branches;
        sway.share = frame - float(before);
        vec2 along = state.wind_direction * sway.metres;
        sway.world_from_texture = mat3(along.x, 0, along.y, 0, sway.metres, 0, -along.y, 0, along.x);
    }
    return sway;
}

struct BranchPose {
    vec4 rotation;
    vec3 position;
};

vec4 unpack_snorm(uint64_t bits) {
    uvec2 words = unpack32(bits);
    return vec4(ivec4(words.x << 16, words.x, words.y << 16, words.y) >> 16) * (1.0 / 32767.0);
}

BranchPose load_pose(Sway sway, uint frame, uint branch) {
    u64vec2 bits = wind_poses[sway.frames[frame] + min(branch, sway.wind.branches - 1)];
    return BranchPose(unpack_snorm(bits.x), unpack_snorm(bits.y).xyz * sway.wind.position_scale);
}

// What a rotation adds to a vector.
vec3 turn_offset(vec4 q, vec3 v) {
    precise vec3 across = q.yzx * v.zxy - q.zxy * v.yzx + q.w * v;
    precise vec3 offset = 2.0 * (q.yzx * across.zxy - q.zxy * across.yzx);
    return offset;
}

// In metres along the world's axes. Offsets are mixed, not poses, so the frames bound all times.
vec3 sway_offset(Sway sway, uint branch, vec3 grid_position) {
    BranchPose a = load_pose(sway, 0, branch), b = load_pose(sway, 1, branch);
    precise vec3 point = grid_position + sway.wind.from_origin;
    precise vec3 from = turn_offset(a.rotation, point) + a.position, to = turn_offset(b.rotation, point) + b.position;
    precise vec3 offset = from + (to - from) * sway.share;
    return transform_direction(sway.world_from_texture, offset);
}

// The same for every point of a branch.
mat4x3 sway_offset_from_grid(Sway sway, uint branch) {
    mat4x3 offset = mat4x3(0);
    [[unroll]] for (uint frame = 0; frame < 2; frame++) {
        BranchPose pose = load_pose(sway, frame, branch);
        float share = frame == 0 ? 1.0 - sway.share : sway.share;
        vec4 q = pose.rotation;
        vec3 s = q.xyz * (2.0 * share), square = q.xyz * s, cross = q.yzx * s.zxy, turn = q.w * s;
        offset += mat4x3(-square.y - square.z, cross.z + turn.z, cross.y - turn.y,
                         cross.z - turn.z, -square.x - square.z, cross.x + turn.x,
                         cross.y + turn.y, cross.x - turn.x, -square.x - square.y, pose.position * share);
    }
    offset[3] += mat3(offset) * sway.wind.from_origin;
    return sway.world_from_texture * offset;
}

#endif
