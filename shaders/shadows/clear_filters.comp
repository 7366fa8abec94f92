#version 460
// Empties the filters of the tiles that are about to be drawn. A workgroup takes a page.
#include "core/prelude.glsl"
#include "shadows/maps.glsl"
#define FILTER_WRITABLE
#include "raster/filter.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Drawn { uint drawn[]; };

void main() {
    if (gl_WorkGroupID.x >= shadow_state.drawn) return;
    uint entry = drawn[gl_WorkGroupID.x], page = page_of(entry);
    bool is_used = filter_pool[2 * filter_flag(page)] != 0;
    // The flag is cleared with the rest, once every thread has read it.
    memoryBarrierBuffer();
    barrier();
    if (!is_used) return;
    for (uint i = gl_LocalInvocationIndex; i < 2 * FILTER_PAGE_SIDE * FILTER_PAGE_SIDE; i += LIST_GROUP_SIZE) {
        uvec2 texel = uvec2(i / 2 % FILTER_PAGE_SIDE, i / 2 / FILTER_PAGE_SIDE) * FILTER_TEXELS;
        if (!keeps_square(entry, texel, 0)) filter_pool[2 * page * FILTER_PAGE_ENTRIES + i] = 0;
    }
    if (gl_LocalInvocationIndex == 0 && entry == page) filter_pool[2 * filter_flag(page)] = 0;
}
