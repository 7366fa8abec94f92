// What the probes of both grids have gathered, in 16 bytes each, and how a pixel reads it.
//
// The sky is not stored, only the share of it that is open. Each pixel then looks it up with its own
// normal, and a surface in the open has no noise at all.
#ifndef VIEW_INDIRECT_GATHERED
#define VIEW_INDIRECT_GATHERED

#include "view/gbuffer/point.glsl"
#include "view/indirect/frame.glsl"

layout(std430) readonly buffer Gathered { u64vec2 gathered[]; };

struct Gather {
    // 0 where the grid has no surface.
    float depth;
    vec3 normal;
    // Exposed radiance from surfaces, and the open share of the sky.
    vec4 light;
    // How many probes far it is to be blurred.
    float reach;
    // 0 for one that has had no ray yet.
    float weight;
};

u64vec2 pack_gather(Gather g) {
    uint normal_and_reach = pack_normal(g.normal) | uint(int(min(g.reach * 8.0, 255.0))) << 24;
    uvec2 shares = uvec2(round_to_int(clamp(vec2(g.light.a, g.weight), 0.0, 1.0) * 65535.0));
    return u64vec2(join_words(uvec2(floatBitsToUint(g.depth), normal_and_reach)), join_words(uvec2(pack_hdr(g.light.rgb), shares.x | shares.y << 16)));
}

Gather load_gather(uint index) {
    uvec2 first = unpack32(gathered[index].x), second = unpack32(gathered[index].y);
    vec2 shares = vec2(ivec2(second.y & 0xffff, second.y >> 16)) / 65535.0;
    return Gather(uintBitsToFloat(first.x), unpack_normal(first.y), vec4(unpack_hdr(second.x), shares.x), float(int(first.y >> 24)) / 8.0, shares.y);
}

// A surface's plane. A point's distance from it, in tolerances, follows from its pixel and its depth.
struct Plane {
    vec3 normal;
    vec4 terms;
};

Plane plane_at(vec2 pixel, float depth, vec3 normal, float tolerance_metres) {
    Pose pose = views[0].pose;
    vec3 in_view = mat3(pose.view_from_world) * normal / tolerance_metres;
    vec2 per_pixel = in_view.xy / pose.focal_px;
    return Plane(normal, vec4(per_pixel, in_view.z, -dot(per_pixel, pixel - pose.center_px) * divisor_at(pose, depth) - in_view.z * depth));
}

// How alike another point is. It is never 0, so that among leaves the least unlike ones serve.
float likeness(Plane plane, vec2 pixel, float depth, vec3 normal, float least_facing) {
    float off = dot(plane.terms, vec4((pixel - views[0].pose.center_px) * divisor_at(views[0].pose, depth), depth, 1));
    float nearness = 1.0 / (1.0 + min(off * off, 1e6)), facing = max(dot(plane.normal, normal), 0.0);
    return nearness * nearness * mix(least_facing, 1.0, facing * facing * facing);
}

// Blends the four probes around a pixel. `fit` is near 1 if they lie on its surface.
vec4 gathered_at(ProbeGrid grid, uvec2 pixel, float depth, vec3 normal, out float fit) {
    float spacing = float(grid.spacing);
    Plane plane = plane_at(vec2(ivec2(pixel)) + 0.5, depth, normal, spacing * pixel_metres(depth));
    vec2 place = (vec2(ivec2(pixel)) - float(grid.spacing / 2)) / spacing, first = floor(place);
    vec4 sum = vec4(0, 0, 0, 1e-20);
    fit = 1e-20;
    [[unroll]] for (int i = 0; i < 4; i++) {
        ivec2 corner = ivec2(i & 1, i >> 1), probe = clamp(ivec2(first) + corner, ivec2(0), ivec2(grid.size) - 1);
        // Each counts a little, in case the nearest is on another surface.
        vec2 shares = 1.02 - abs(vec2(corner) - (place - first));
        Gather g = load_gather(probe_index(grid, probe));
        float weight = shares.x * shares.y * g.weight * likeness(plane, vec2(probe_pixel(grid, probe)) + 0.5, g.depth, g.normal, 0.02);
        sum += g.light * weight;
        fit += weight;
    }
    return vec4(sum.rgb / globals.exposure, sum.a) / fit;
}

// What a surface mirrors, as a `Gather`'s light, and how far that is to replace its diffuse light.
float traced_reflection(uvec2 pixel, float depth, vec3 face_normal, float roughness, out vec4 light) {
    float fit = 0.0;
    light = vec4(0);
    if (roughness < TRACED_ROUGHNESS.y && indirect.gloss.size.x != 0) light = gathered_at(indirect.gloss, pixel, depth, face_normal, fit);
    return min(fit * 1e4, 1.0) * (1.0 - smoothstep(TRACED_ROUGHNESS.x, TRACED_ROUGHNESS.y, roughness));
}

#endif
