// The trail map around the camera: a table of tiles that wraps around, over a pool of slots.
#ifndef WORLD_TRAILS_MAP
#define WORLD_TRAILS_MAP

#include "core/rounding.glsl"

#ifndef TRAIL_POOL_ACCESS
#define TRAIL_POOL_ACCESS readonly
#endif
layout(std430) readonly buffer TrailTable {
    TrailMap trail_map;
    // Each tile's slot plus one, or 0. A revision for each chunk follows.
    uint trail_entries[];
};
layout(std430) TRAIL_POOL_ACCESS buffer TrailPool { uint trail_words[]; };

// Takes a tile's place in the world, of which only the low bits count.
uint trail_entry(uvec2 tile) {
    uvec2 wrapped = tile & (TRAIL_TABLE_SIDE - 1);
    return trail_entries[wrapped.y * TRAIL_TABLE_SIDE + wrapped.x];
}

uint trail_slot_start(uint entry) {
    return (entry - 1) * TRAIL_SLOT_WORDS;
}

// A place in the window, in texels from the centre of its first.
vec2 trail_place(ivec2 cell, vec2 from_cell) {
    return (vec2(cell - trail_map.cell) + (from_cell - trail_map.offset)) * trail_map.texels_per_metre;
}

// The four texels around a place.
struct TrailQuad {
    // Each one's tile's entry, and its index in the tile.
    uvec4 entries;
    uvec4 indices;
    // From the first toward the last.
    vec2 part;
};

TrailQuad trail_quad(vec2 place) {
    TrailQuad quad = TrailQuad(uvec4(0), uvec4(0), vec2(0));
    if (all(bvec4(greaterThanEqual(place, vec2(0)), lessThan(place, vec2(trail_map.side))))) {
        ivec2 low = round_to_int(floor(place));
        uvec2 first = uvec2(low) + trail_map.first_texel;
        uvec4 x = first.x + uvec4(0, 1, 0, 1), z = first.y + uvec4(0, 0, 1, 1);
        quad.entries = uvec4(trail_entry(first / TRAIL_TILE_SIDE));
        if (any(equal(first % TRAIL_TILE_SIDE, uvec2(TRAIL_TILE_SIDE - 1)))) {
            [[unroll]] for (uint i = 1; i < 4; i++) quad.entries[i] = trail_entry(uvec2(x[i], z[i]) / TRAIL_TILE_SIDE);
        }
        quad.indices = z % TRAIL_TILE_SIDE * TRAIL_TILE_SIDE + x % TRAIL_TILE_SIDE;
        quad.part = place - vec2(low);
    }
    return quad;
}

vec4 trail_weights(TrailQuad quad) {
    vec4 sides = vec4(1.0 - quad.part, quad.part);
    return sides.xzxz * sides.yyww;
}

// What `shape.comp` stores for a texel: how far the surface is moved, as a share of the most that it
// can be, then the X and Z of its normal. Untouched snow is 0.
uint pack_snow_shape(vec3 shape) {
    return packSnorm2x16(vec2(shape.x, 0)) | packSnorm4x8(vec4(0, 0, shape.yz));
}

vec3 unpack_snow_shape(uint word) {
    return vec3(unpackSnorm2x16(word).x, unpackSnorm4x8(word).zw);
}

vec3 snow_shape_at(TrailQuad quad) {
    vec3 sum = vec3(0);
    vec4 weights = trail_weights(quad);
    if (quad.entries != uvec4(0)) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            uint word = 0;
            if (quad.entries[i] != 0) word = trail_words[trail_slot_start(quad.entries[i]) + TRAIL_SHAPES + quad.indices[i]];
            sum += unpack_snow_shape(word) * weights[i];
        }
    }
    return sum;
}

#endif
