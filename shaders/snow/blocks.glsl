// For the passes that write the trail map. A workgroup takes a tile, and a thread 4x4 of its texels.
#define TRAIL_POOL_ACCESS
#include "world/trails/map.glsl"

const uint TILE_BLOCKS = TRAIL_TILE_SIDE / 4;
layout(local_size_x = TILE_BLOCKS, local_size_y = TILE_BLOCKS) in;

layout(push_constant) uniform Constants { TrailConstants constants; };

// Clearances in millimetres: four rows, each along X.
struct Block { uvec4 rows[4]; };

Block untouched_block() {
    return Block(uvec4[](uvec4(TRAIL_UNTOUCHED), uvec4(TRAIL_UNTOUCHED), uvec4(TRAIL_UNTOUCHED), uvec4(TRAIL_UNTOUCHED)));
}

// The first of the two words of a block's row, among a tile's clearances.
uint row_word(uvec2 block, uint row) {
    return ((4 * block.y + row) * TILE_BLOCKS + block.x) * 2;
}

// Both take this thread's block, in an array in which a tile starts at `start`.
#define LOAD_BLOCK(block, array, start)                                           \
    [[unroll]] for (uint row = 0; row < 4; row++) {                               \
        uint word = (start) + row_word(gl_LocalInvocationID.xy, row);             \
        block.rows[row] = uvec2(array[word], array[word + 1]).xxyy >> uvec4(0, 16, 0, 16) & 0xffff; \
    }
#define STORE_BLOCK(block, array, start)                                          \
    [[unroll]] for (uint row = 0; row < 4; row++) {                               \
        uint word = (start) + row_word(gl_LocalInvocationID.xy, row);             \
        array[word] = block.rows[row].x | block.rows[row].y << 16;                \
        array[word + 1] = block.rows[row].z | block.rows[row].w << 16;            \
    }

// Stores a block, with the share of its snow that is gone and the update that changed it.
void change_block(uint slot_start, Block block) {
    STORE_BLOCK(block, trail_words, slot_start)
    vec4 gone = vec4(0);
    [[unroll]] for (uint row = 0; row < 4; row++) gone += max(trail_map.depth - vec4(ivec4(block.rows[row])) * 0.001, 0.0);
    float share = dot(gone, vec4(1.0 / 16.0)) / max(trail_map.depth, 1e-6);
    trail_words[slot_start + TRAIL_BLOCKS + gl_LocalInvocationIndex] = packUnorm2x16(vec2(share, 0)) | constants.update << 16;
}
