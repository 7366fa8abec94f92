#version 460
// Finds a place for each page that is needed and not in the pool. A workgroup takes a level.
#include "core/prelude.glsl"
#include "shadows/pool.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

void main() {
    uint level = gl_WorkGroupID.y, side = shadow_levels[level].side;
    if (!is_live(level)) return;
    for (uint i = gl_LocalInvocationIndex; i < 2 * side * side; i += LIST_GROUP_SIZE) {
        ivec2 page = windows[level].first_page + ivec2(i >> 1 & side - 1, i >> 1 >> findLSB(side));
        uint entry = level_entry(level, page), layer = i & 1;
        // A page that has changed, but is not drawn, must keep all its tiles.
        uint to_draw_at = draw_entry(level, layer, page), planned = to_draw[to_draw_at];
        if (planned != NO_PAGE && page_of(planned) == page_of(NO_PAGE)) to_draw[to_draw_at] = NO_PAGE;
        if (!is_needed(flags_of(entry), layer) || (shadow_lookup[entry] >> 16 * layer & 0xffff) != 0) continue;

        // Free pages go first, then those that hold something. Past the last, the light shows.
        uint turn = atomicAdd(shadow_state.asked, 1), free = shadow_state.free;
        if (turn >= free + shadow_state.spare) continue;
        uint pool_page = available[turn < free ? turn : shadow_state.page_count - 1 - (turn - free)];
        draw_page(level, layer, page, pool_page);
        publish(entry, layer, pool_page);
    }
}
