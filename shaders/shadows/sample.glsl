// How much of a light a point sees. The point's pages must have been marked.
#ifndef SHADOWS_SAMPLE
#define SHADOWS_SAMPLE

#include "common/noise.glsl"
#include "shadows/maps.glsl"
#include "visibility/target.glsl"

layout(std430) readonly buffer ShadowLookup { uint shadow_lookup[]; };
layout(std430) readonly buffer ShadowPool { uint shadow_pool[]; };

// The surface that one of the camera's pixels shows.
struct Receiver {
    // Along the world's axes, from the camera.
    vec3 from_eye;
    // The triangle's own; either side will do.
    vec3 face_normal;
    float depth;
    uvec2 pixel;
};

// The pool's page plus one for each layer, 16 bits each.
uint pages_at(LevelPoint at, ivec2 texel) {
    return shadow_lookup[table_entry(at.first_entry, at.side, texel >> DEPTH_PAGE_BITS)];
}

// The depth of the nearest caster in either layer.
float caster_depth(uint pages, ivec2 texel) {
    uint index = tiled_index(uvec2(texel) & (DEPTH_PAGE_SIDE - 1), DEPTH_PAGE_SIDE), key = 0;
    if ((pages & 0xffff) != 0) key = shadow_pool[((pages & 0xffff) - 1 << 2 * DEPTH_PAGE_BITS) + index];
    if (pages > 0xffff) key = max(key, shadow_pool[((pages >> 16) - 1 << 2 * DEPTH_PAGE_BITS) + index]);
    return signed_key_depth(key);
}

// A receiver in one level.
struct ShadowProbe {
    LevelPoint at;
    // How the receiver's depth changes from one texel to the next, and how unsure that depth is.
    vec2 slope;
    float bias;
};

ShadowProbe shadow_probe(LightPoint point, uint levels_up, vec3 normal, float footprint) {
    LevelPoint at = level_point(point, shadow_state.coarsening + levels_up);
    float facing = point.is_lamp ? dot(normal, point.position) / point.position.z : normal.z;
    float steepness = 1.0 / max(abs(facing), 0.08), texel = 1.0 / at.texels_per_metre;
    // The camera and the light draw different levels of detail. Allowing for that in depth, and not
    // along the normal, leaves the shadow's edge where it is.
    float bias = dot(shadow_state.tolerance, vec2(texel, footprint)) + 1e-6 * abs(at.depth);
    return ShadowProbe(at, normal.xy * (facing < 0.0 ? steepness : -steepness) * texel, bias * steepness);
}

// Metres from the receiver to the caster at an offset in metres, or 0 if that is the receiver itself
// or less than `least` in front of it.
float caster_distance(ShadowProbe probe, bool is_lamp, vec2 offset, float least) {
    ivec2 texel = texel_near(probe.at, is_lamp, offset * probe.at.texels_per_metre);
    float rise = -1.25 * dot(probe.slope, vec2(texel) + 0.5 - probe.at.texel);
    float metres = probe.at.depth - caster_depth(pages_at(probe.at, texel), texel);
    return metres > probe.bias + max(rise, least) ? metres : 0.0;
}

// Percentage-closer soft shadows: two rings of taps look for casters within `search` metres, and
// their distance gives the width of the filter. `size` is the map's.
float soft_visibility(LightPoint point, vec3 normal, float size, float search, Receiver receiver) {
    float footprint = shadow_footprint(receiver.depth);
    ShadowProbe probe = shadow_probe(point, 0, normal, footprint);
    float center = caster_distance(probe, point.is_lamp, vec2(0), 0.0), texel = 1.0 / probe.at.texels_per_metre;
    if (search < 0.5 * texel) return float(center == 0.0);

    float noise = pixel_noise(receiver.pixel, globals.noise_index);
    vec2 turn = vec2(cos(6.2831853 * noise), sin(6.2831853 * noise));
    float reach = REACH_TEXELS * texel / float(1 << shadow_state.coarsening);
    ShadowProbe fine = probe, wide = probe;
    if (search > reach) wide = shadow_probe(point, WIDE_LEVELS, normal, footprint);

    vec2 found = vec2(center, sign(center));
    for (uint ring = 0; ring < 2; ring++) {
        float radius = search * (ring == 0 ? 0.25 : 0.85);
        if (radius > reach) probe = wide;
        for (uint i = 0; i < 4; i++, turn = vec2(-turn.y, turn.x)) {
            float metres = caster_distance(probe, point.is_lamp, turn * radius, 2.0 * radius);
            found += vec2(metres, sign(metres));
        }
        turn = vec2(turn.x - turn.y, turn.x + turn.y) * 0.70710678;
    }
    if (found.y == 0.0 || found.y == 9.0) return float(found.y == 0.0);

    float gap = found.x / found.y;
    float radius = min(size * gap / (point.is_lamp ? max(point.position.z - gap, 1e-6) : 1.0), search);
    if (radius < 0.5 * texel) return float(center == 0.0);
    probe = fine;
    if (radius > reach) probe = wide;
    float taps = clamp(2.0 * floor(radius / texel) + 2.0, 4.0, 16.0), lit = 0.0;
    // Vogel's spiral. A caster that is much nearer than `gap` cannot shade from so far aside.
    for (float i = 0.5; i < taps; i++, turn = mat2(-0.73736888, 0.67549029, -0.67549029, -0.73736888) * turn) {
        float share = sqrt(i / taps);
        lit += float(caster_distance(probe, point.is_lamp, turn * (share * radius), 0.25 * share * gap) == 0.0);
    }
    return lit / taps;
}

float sun_visibility(Receiver receiver) {
    if (shadow_maps[SUN_MAP].faces == 0) return 1.0;
    float footprint = shadow_footprint(receiver.depth);
    return soft_visibility(sun_point(receiver.from_eye, footprint),
                           mat3(shadow_maps[SUN_MAP].light_from_world) * receiver.face_normal,
                           shadow_maps[SUN_MAP].size, shadow_maps[SUN_MAP].search_px * footprint, receiver);
}

float light_visibility(uint map, Receiver receiver) {
    if (map >= shadow_state.map_count) return 1.0;
    float footprint = shadow_footprint(receiver.depth), size = shadow_maps[map].size;
    LightPoint point = lamp_point(map, receiver.from_eye, footprint);
    vec3 normal = face_from_light(point.face, mat3(shadow_maps[map].light_from_world) * receiver.face_normal);
    // Wide enough for casters up to two thirds of the way to the lamp, and within the marked pages.
    float marked = REACH_TEXELS / level_point(point, WIDE_LEVELS).texels_per_metre;
    return soft_visibility(point, normal, size, min(2.0 * size, marked), receiver);
}

// One tap, in the finest level from the wide one up that has the point's page.
float visibility_in_air(LightPoint point) {
    for (uint up = WIDE_LEVELS + shadow_state.coarsening;; up++) {
        LevelPoint at = level_point(point, up);
        ivec2 texel = texel_near(at, point.is_lamp, vec2(0));
        uint pages = pages_at(at, texel);
        if (pages != 0 || at.level == point.last_level) return float(caster_depth(pages, texel) >= at.depth);
    }
}

float sun_visibility_in_air(vec3 from_eye, float depth) {
    if (shadow_maps[SUN_MAP].faces == 0) return 1.0;
    return visibility_in_air(sun_point(from_eye, shadow_footprint(max(depth, NEAREST_AIR))));
}

float light_visibility_in_air(uint map, vec3 from_eye, float depth) {
    if (map >= shadow_state.map_count) return 1.0;
    return visibility_in_air(lamp_point(map, from_eye, shadow_footprint(max(depth, NEAREST_AIR))));
}

#endif
