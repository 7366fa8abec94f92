#version 460
// Works out the snow's surface near blocks that have just changed: the prints with softened walls,
// and the rims that rise where snow has been pushed aside. It reads only what no thread here writes.
#include "core/prelude.glsl"
#include "snow/blocks.glsl"

layout(std430) readonly buffer Tiles { uvec2 tiles[]; };

// This thread's block and those around it, row by row.
struct Neighbour {
    uint entry;
    uvec2 block;
};

// Snow breaks up unevenly. The same block always gets the same factor.
float lumpiness(uvec2 block) {
    uvec2 wrapped = block % (TRAIL_TABLE_SIDE * TILE_BLOCKS);
    uint hash = (wrapped.x * 3242174889u + wrapped.y) * 2447445414u;
    return 0.35 + 1.3 * float(int((hash ^ hash >> 15) * 2654435769u >> 16)) / 65536.0;
}

// A quadratic B-spline over three blocks, at a texel of the middle one or just beside it.
vec3 spline_weights(int texel) {
    float t = (float(texel) - 1.5) / 4.0;
    return vec3(0.5 * (0.5 - t) * (0.5 - t), 0.75 - t * t, 0.5 * (0.5 + t) * (0.5 + t));
}

uint clearance_pair(Neighbour neighbour, uint row, uint pair) {
    uint word = ~0u;
    if (neighbour.entry != 0) word = trail_words[trail_slot_start(neighbour.entry) + row_word(neighbour.block, row) + pair];
    return word;
}

// Metres from the untouched surface, for the block and a texel around it.
float[36] offsets_around(Neighbour around[9], mat3 gone) {
    float offsets[36];
    [[unroll]] for (int z = -1; z < 5; z++) {
        int left = 3 * ((z + 4) / 4);
        uint row = uint(z) & 3;
        uvec4 pairs = uvec4(clearance_pair(around[left], row, 1), clearance_pair(around[left + 1], row, 0),
                            clearance_pair(around[left + 1], row, 1), clearance_pair(around[left + 2], row, 0));
        vec3 along_x = gone * spline_weights(z);
        [[unroll]] for (int x = -1; x < 5; x++) {
            float clearance = float(int(pairs[(x + 2) / 2] >> 16 * (x & 1) & 0xffff)) * 0.001;
            float short_of_full = 1.0 - min(3.0 * dot(along_x, spline_weights(x)), 1.0);
            offsets[6 * z + x + 7] = min(trail_map.rim_height * (1.0 - short_of_full * short_of_full), clearance - trail_map.depth);
        }
    }
    return offsets;
}

void shape_block(Neighbour around[9], mat3 gone) {
    float offsets[36] = offsets_around(around, gone);
    uint start = trail_slot_start(around[4].entry);
    [[unroll]] for (uint i = 0; i < 16; i++) {
        const vec3 TENT = vec3(0.25, 0.5, 0.25), SLOPE = vec3(-0.5, 0, 0.5);
        uint first = i / 4 * 6 + i % 4;
        mat3 rows;
        [[unroll]] for (uint j = 0; j < 9; j++) rows[j / 3][j % 3] = offsets[first + j / 3 * 6 + j % 3];
        vec3 along_x = rows * TENT;
        vec2 slope = vec2(dot(along_x, SLOPE), dot(rows * SLOPE, TENT)) * trail_map.texels_per_metre;
        uvec2 texel = gl_LocalInvocationID.xy * 4 + uvec2(i % 4, i / 4);
        trail_words[start + TRAIL_SHAPES + texel.y * TRAIL_TILE_SIDE + texel.x] =
            pack_snow_shape(vec3(dot(along_x, TENT) / trail_map.max_offset, -slope * inversesqrt(1.0 + dot(slope, slope))));
    }
    atomicExchange(trail_words[start + TRAIL_REVISION], constants.update);
}

void main() {
    Neighbour around[9];
    mat3 gone;
    bool has_changed = false;
    [[unroll]] for (uint i = 0; i < 9; i++) {
        uvec2 block = tiles[gl_WorkGroupID.x] * TILE_BLOCKS + gl_LocalInvocationID.xy + uvec2(i % 3, i / 3) - 1;
        around[i] = Neighbour(trail_entry(block / TILE_BLOCKS), block % TILE_BLOCKS);
        uint word = ~constants.update << 16;
        if (around[i].entry != 0) {
            word = trail_words[trail_slot_start(around[i].entry) + TRAIL_BLOCKS + around[i].block.y * TILE_BLOCKS + around[i].block.x];
        }
        gone[i / 3][i % 3] = unpackUnorm2x16(word).x * lumpiness(block);
        has_changed = has_changed || word >> 16 == (constants.update & 0xffff);
    }
    if (has_changed) shape_block(around, gone);
}
