#version 460
// Empties the filters of the pages that are about to be drawn. A workgroup takes a page.
#include "core/prelude.glsl"
#include "shadows/maps.glsl"
#define FILTER_WRITABLE
#include "raster/filter.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Drawn { uint drawn[]; };

void main() {
    if (gl_WorkGroupID.x >= shadow_state.drawn) return;
    uint page = drawn[gl_WorkGroupID.x];
    bool is_used = filter_pool[2 * filter_flag(page)] != 0;
    // The flag is cleared with the rest, once every thread has read it.
    memoryBarrierBuffer();
    barrier();
    for (uint i = gl_LocalInvocationIndex; is_used && i < 2 * FILTER_PAGE_ENTRIES; i += LIST_GROUP_SIZE) {
        filter_pool[2 * page * FILTER_PAGE_ENTRIES + i] = 0;
    }
}
