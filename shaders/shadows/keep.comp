#version 460
// A thread decides for one page of the pool: it stays, is drawn again in part or whole, or can be taken.
#include "core/prelude.glsl"
#include "shadows/pool.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

bool is_in_window(uint level, ivec2 page) {
    return level < shadow_state.level_count && is_live(level)
        && all(lessThan(uvec2(page - windows[level].first_page), uvec2(shadow_levels[level].side)));
}

void main() {
    uint pool_page = gl_GlobalInvocationID.x;
    if (pool_page >= shadow_state.page_count) return;
    PoolPage held = pool_pages[pool_page];
    uint level = held.view >> 1, layer = held.view & 1;
    if (held.epoch != 0 && is_in_window(level, held.page)) {
        uint entry = level_entry(level, held.page), flags = flags_of(entry);
        bool is_stale = held.epoch != shadow_levels[level].epoch || (flags & PAGE_DIRTY << layer) != 0;
        uint to_draw_at = draw_entry(level, layer, held.page), kept_tiles = to_draw[to_draw_at] >> KEPT_TILES_SHIFT;
        bool is_touched = kept_tiles != NO_PAGE >> KEPT_TILES_SHIFT;
        is_stale = is_stale || kept_tiles == 0;
        // A page waits until wind has moved its casters far enough to show, or has stopped moving them.
        float step = layer == LAYER_MOVING ? drift_share(flags) : 0.0;
        is_stale = is_stale || (step > 0.0 ? held.drift + step > 0.99 : held.drift > 0.0);
        if (step > 0.0) pool_pages[pool_page].drift = held.drift + step;
        if (is_needed(flags, layer)) {
            if (!is_stale && step > 0.0) atomicOr(shadow_state.lags, 1);
            // Drawing it in place lets its old HZB guess at occlusion.
            if (is_stale) {
                draw_page(level, layer, held.page, pool_page);
            } else if (is_touched) {
                draw_tiles(to_draw_at, pool_page, kept_tiles);
            }
            publish(entry, layer, pool_page);
            atomicAdd(shadow_state.kept, 1);
            return;
        }
        if (!is_stale && !is_touched) {
            available[shadow_state.page_count - 1 - atomicAdd(shadow_state.spare, 1)] = pool_page;
            return;
        }
    }
    pool_pages[pool_page].epoch = 0;
    available[atomicAdd(shadow_state.free, 1)] = pool_page;
}
