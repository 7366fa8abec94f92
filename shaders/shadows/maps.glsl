// Where a point falls in a light's levels. Marking and sampling both go through here.
#ifndef SHADOWS_MAPS
#define SHADOWS_MAPS

#include "core/rounding.glsl"

#ifdef SHADOW_STATE_WRITABLE
layout(std430) buffer Shadow_State { ShadowState shadow_state; };
#else
layout(std430) readonly buffer Shadow_State { ShadowState shadow_state; };
#endif
layout(std430) readonly buffer ShadowMaps {
    ShadowReader shadow_reader;
    ShadowMap shadow_maps[];
};
layout(std430) readonly buffer ShadowLevels { ShadowLevel shadow_levels[]; };

// A point as one light sees it.
struct LightPoint {
    bool is_lamp;
    uint face;
    // In the axes of the face; from the lamp, or for the sun from the camera.
    vec3 position;
    // The level whose texels are nearest to the size that was asked for, and the coarsest.
    uint level;
    uint last_level;
};

// The size that texels should have for a pixel at a depth, in metres.
float shadow_footprint(float depth) {
    precise float metres = fma(shadow_reader.footprint.x, depth, shadow_reader.footprint.y);
    return metres;
}

int rounded_log2(float value) {
    return int(floatBitsToUint(value * 1.41421356) >> 23) - 127;
}

// Faces look along +Z, -Z, +X, -X, +Y and -Y.
vec3 face_from_light(uint face, vec3 v) {
    v = face < 2 ? v : face < 4 ? v.yzx : v.zxy;
    return (face & 1) == 0 ? v : v * vec3(-1, 1, -1);
}

LightPoint directional_point(uint map, vec3 from_eye, float footprint) {
    uint first_level = shadow_maps[map].first_level;
    uint level = uint(clamp(rounded_log2(footprint) - SUN_FINEST_EXPONENT, 0, int(SUN_LEVELS) - 1));
    return LightPoint(false, 0, mat3(shadow_maps[map].light_from_world) * from_eye, first_level + level, first_level + SUN_LEVELS - 1);
}

LightPoint sun_point(vec3 from_eye, float footprint) {
    return directional_point(SUN_MAP, from_eye, footprint);
}

// A lamp's slot may hold a directional light, whose levels are like the sun's.
bool is_directional(uint map) {
#ifdef ONLY_NEAR_LAMPS
    return false;
#else
    return shadow_maps[map].focal_px == 0.0;
#endif
}

LightPoint lamp_point(uint map, vec3 from_eye, float footprint) {
    if (is_directional(map)) return directional_point(map, from_eye, footprint);
    vec3 v = mat3(shadow_maps[map].light_from_world) * (from_eye + shadow_maps[map].eye), size = abs(v);
    uint face = size.z >= max(size.x, size.y) ? uint(v.z < 0.0) : size.x >= size.y ? 2 + uint(v.x < 0.0) : 4 + uint(v.y < 0.0);
    if (shadow_maps[map].faces == 1) face = 0;
    v = face_from_light(face, v);
    v.z = max(v.z, 1e-6);
    uint first = shadow_maps[map].first_level + face * LAMP_LEVELS;
    int mip = clamp(rounded_log2(footprint * shadow_maps[map].focal_px / v.z), 0, int(LAMP_LEVELS) - 1);
    return LightPoint(true, face, v, first + mip, first + LAMP_LEVELS - 1);
}

// Whether a lamp may shine on a ball around a point.
bool lamp_reaches(uint map, vec3 from_eye, float radius) {
    vec3 v = from_eye + shadow_maps[map].eye;
    float metres = length(v), along = (mat3(shadow_maps[map].light_from_world) * v).z;
    return shadow_maps[map].faces != 0 && metres <= shadow_maps[map].reach + radius
        && along + 2.0 * radius >= (shadow_maps[map].cone - 1e-4) * metres;
}

// A point in one level.
struct LevelPoint {
    uint level;
    uint first_entry;
    uint side;
    vec2 texel;
    float depth;
    float texels_per_metre;
};

LevelPoint level_point(LightPoint point, uint levels_up) {
    LevelPoint at;
    at.level = min(point.level + levels_up, point.last_level);
    if (point.is_lamp) {
        at.side = shadow_levels[at.level].side;
        at.first_entry = shadow_levels[at.level].first_entry;
        at.texels_per_metre = shadow_levels[at.level].focal_px / point.position.z;
        at.texel = point.position.xy * at.texels_per_metre + float(int(at.side * (DEPTH_PAGE_SIDE / 2)));
        at.depth = point.position.z;
    } else {
        // Every pixel comes here, and the sun's levels are regular enough to save it two loads.
        vec3 position = point.position + shadow_levels[at.level].eye;
        uint first = point.last_level - (SUN_LEVELS - 1), level = at.level - first;
        at.side = shadow_levels[first].side;
        at.first_entry = shadow_levels[at.level].first_entry;
        at.texels_per_metre = uintBitsToFloat((127 - SUN_FINEST_EXPONENT - level) << 23);
        at.texel = position.xy * at.texels_per_metre;
        at.depth = position.z;
    }
    return at;
}

// The texel at an offset from a point. A lamp's face ends; the sun's levels do not.
ivec2 texel_near(LevelPoint at, bool is_lamp, vec2 offset) {
    vec2 range = is_lamp ? vec2(0, int(at.side * DEPTH_PAGE_SIDE - 1)) : vec2(-4e6, 4e6);
    return round_to_int(clamp(at.texel + (offset - 0.5), range.x, range.y));
}

// Tables wrap around, so a page has the same entry wherever the window is.
uint table_entry(uint first_entry, uint side, ivec2 page) {
    uvec2 wrapped = uvec2(page) & (side - 1);
    return first_entry + wrapped.y * side + wrapped.x;
}

#endif
