#version 460
// The nearest depth in each block of the pages that were drawn. It bounds the width of penumbrae.
#include "core/prelude.glsl"
#include "shadows/maps.glsl"
#include "raster/target.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Drawn { uint drawn[]; };
layout(std430) readonly buffer ShadowPool { uint shadow_pool[]; };
layout(std430) writeonly buffer ShadowBlocks { uint shadow_blocks[]; };

void main() {
    uint position = gl_GlobalInvocationID.x / PAGE_BLOCKS, block = gl_GlobalInvocationID.x % PAGE_BLOCKS;
    if (position >= shadow_state.drawn) return;
    const uint ROW = DEPTH_PAGE_SIDE / BLOCK_TEXELS;
    uint page = page_of(drawn[position]);
    uvec2 corner = uvec2(block % ROW, page * ROW + block / ROW) * BLOCK_TEXELS;
    // One texel in four. A caster that slips through is still found by the taps that it covers.
    uint nearest = 0;
    for (uint y = 0; y < BLOCK_TEXELS; y += 2) {
        [[unroll]] for (uint x = 0; x < BLOCK_TEXELS; x += 2) {
            nearest = max(nearest, shadow_pool[tiled_index(corner + uvec2(x + (y >> 1 & 1), y + (x >> 1 & 1)), DEPTH_PAGE_SIDE)]);
        }
    }
    shadow_blocks[page * PAGE_BLOCKS + block] = nearest;
}
