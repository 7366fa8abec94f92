// The scene's terrain, for hooks and passes. `docs/terrain.md` is the manual of `terrain_height`,
// `terrain_normal`, `terrain_type` and `terrain_weight`, which may never change name or meaning.
// The host's queries are worked out the same way.
#ifndef WORLD_TERRAIN_TERRAIN
#define WORLD_TERRAIN_TERRAIN

#include "core/chunks.glsl"
#include "core/rounding.glsl"
#include "world/scene.glsl"

#if TERRAIN_CHUNKS > 1
#define TERRAIN_ARRAY [TERRAIN_CHUNKS]
#define TERRAIN_WORD(block, word) IN_CHUNKS(block, word, 0)
#else
#define TERRAIN_ARRAY
#define TERRAIN_WORD(block, word) IN_ONE_BUFFER(block, word, 0)
#endif

layout(std430) readonly buffer TerrainHeights { float at[]; } terrain_heights TERRAIN_ARRAY;
layout(std430) readonly buffer TerrainLayers { uint at[]; } terrain_layers TERRAIN_ARRAY;

// In samples, on the terrain. Indices are clamped again as integers, in case this is NaN.
vec2 terrain_place(ivec3 cell, vec2 xz) {
    vec2 metres = vec2(cell.xz - globals.terrain.cell.xz) + (xz - globals.terrain.offset.xz);
    return clamp(metres / globals.terrain.spacing, vec2(0), vec2(globals.terrain.size - 1));
}

ivec2 terrain_floor(vec2 place, uvec2 last) {
    return clamp(round_to_int(floor(place)), ivec2(0), ivec2(last));
}

float terrain_sample(int column, int row) {
    return TERRAIN_WORD(terrain_heights, uint(row) * globals.terrain.size.x + uint(column));
}

// Metres above `cell`, at `xz` from it, which stays precise far from the origin.
float terrain_height_from(ivec3 cell, vec2 xz) {
    float height = float(-cell.y);
    if (globals.terrain.size.x != 0) {
        vec2 place = terrain_place(cell, xz);
        ivec2 at = terrain_floor(place, globals.terrain.size - 2);
        vec2 within = place - vec2(at);
        float a = terrain_sample(at.x, at.y), b = terrain_sample(at.x + 1, at.y);
        float c = terrain_sample(at.x, at.y + 1), d = terrain_sample(at.x + 1, at.y + 1);
        // The diagonal is the one whose ends differ least.
        float twist = abs(a - d) <= abs(b - c) ? min(within.x, within.y) : max(within.x + within.y - 1.0, 0.0);
        precise float rise = a + (b - a) * within.x + (c - a) * within.y + ((d - c) - (b - a)) * twist;
        height = float(globals.terrain.cell.y - cell.y) + globals.terrain.offset.y + rise;
    }
    return height;
}

vec2 terrain_slope(ivec2 at) {
    ivec2 low = max(at - 1, 0), high = min(at + 1, ivec2(globals.terrain.size) - 1);
    return vec2(terrain_sample(high.x, at.y) - terrain_sample(low.x, at.y),
                terrain_sample(at.x, high.y) - terrain_sample(at.x, low.y)) / vec2(high - low);
}

vec3 terrain_normal_from(ivec3 cell, vec2 xz) {
    vec2 slope = vec2(0);
    if (globals.terrain.size.x != 0) {
        vec2 place = terrain_place(cell, xz);
        ivec2 at = terrain_floor(place, globals.terrain.size - 2);
        vec2 within = place - vec2(at);
        slope = mix(mix(terrain_slope(at), terrain_slope(at + ivec2(1, 0)), within.x),
                    mix(terrain_slope(at + ivec2(0, 1)), terrain_slope(at + 1), within.x), within.y)
              / globals.terrain.spacing;
    }
    return normalize(vec3(-slope.x, 1, -slope.y));
}

float terrain_height(vec2 xz) {
    return terrain_height_from(ivec3(0), xz);
}

vec3 terrain_normal(vec2 xz) {
    return terrain_normal_from(ivec3(0), xz);
}

// In the layer map's texels.
vec2 terrain_texel_place(vec2 xz) {
    return terrain_place(ivec3(0), xz) * (vec2(globals.terrain.layers_size) / vec2(globals.terrain.size - 1));
}

uint terrain_byte(ivec2 texel, uint layer) {
    uint index = (uint(texel.y) * globals.terrain.layers_size.x + uint(texel.x)) * max(globals.terrain.weight_count, 1) + layer;
    return TERRAIN_WORD(terrain_layers, index / 4) >> 8 * (index % 4) & 0xff;
}

float terrain_blend(vec2 xz, uint layer) {
    uvec2 last = globals.terrain.layers_size - 1;
    vec2 place = clamp(terrain_texel_place(xz) - 0.5, vec2(0), vec2(last));
    ivec2 low = terrain_floor(place, last), high = min(low + 1, ivec2(last));
    vec2 within = place - vec2(low);
    vec2 columns = mix(vec2(terrain_byte(low, layer), terrain_byte(ivec2(high.x, low.y), layer)),
                       vec2(terrain_byte(ivec2(low.x, high.y), layer), terrain_byte(high, layer)), within.y);
    return mix(columns.x, columns.y, within.x) / 255.0;
}

uint terrain_tile(vec2 xz) {
    return terrain_byte(terrain_floor(terrain_texel_place(xz), globals.terrain.layers_size - 1), 0);
}

uint terrain_type(vec2 xz) {
    uint type = 0;
    float heaviest = 0.0;
    if (globals.terrain.layers_size.x != 0 && globals.terrain.weight_count == 0) type = terrain_tile(xz);
    for (uint layer = 0; layer < globals.terrain.weight_count; layer++) {
        float weight = terrain_blend(xz, layer);
        type = weight > heaviest ? layer : type;
        heaviest = max(heaviest, weight);
    }
    return type;
}

float terrain_weight(vec2 xz, uint layer) {
    float weight = 0.0;
    if (layer < globals.terrain.weight_count) {
        weight = terrain_blend(xz, layer);
    } else if (globals.terrain.layers_size.x != 0 && globals.terrain.weight_count == 0) {
        weight = float(terrain_tile(xz) == layer);
    }
    return weight;
}

#endif
