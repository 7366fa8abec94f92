#version 460
// Chooses the least coarsening at which the wanted pages fit the pool and their windows, slides each
// window over its pages, and lists the levels that can have pages. One workgroup.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#define MEMORY_ACCESS
#include "shadows/pool.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Extents { ivec4 extents[]; };
layout(std430) buffer Views { View views[]; };
layout(std430) writeonly buffer LiveLevels { uint live_levels[]; };
layout(std430) writeonly buffer ChangeDispatch { uvec4 change_dispatch; };

shared uint steps_too_fine, live_count;

// False if no page is wanted.
bool wanted_pages(uint level, uint step, out ivec2 first, out ivec2 last) {
    ivec4 extent = extents[level * COARSENING_STEPS + step];
    first = -extent.zw;
    last = extent.xy;
    return extent.x != int(0x80000000);
}

void slide_window(uint level, uint step) {
    ivec2 first, last, origin = is_live(level) ? windows[level].first_page : ivec2(0);
    if (wanted_pages(level, step, first, last)) {
        origin = min(max(origin, last - int(shadow_levels[level].side) + 1), first);
        windows[level] = ShadowWindow(origin, shadow_levels[level].epoch, 0);
    }
    if (!is_live(level)) return;
    live_levels[atomicAdd(live_count, 1)] = level;
    for (uint view = 2 * level; view < 2 * level + 2; view++) {
        views[view].pose.center_px -= vec2(origin) * float(DEPTH_PAGE_SIDE);
        views[view].previous_pose.center_px = views[view].pose.center_px;
    }
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    if (thread == 0) steps_too_fine = live_count = 0;
    barrier();
    for (uint i = thread; i < shadow_state.level_count * COARSENING_STEPS; i += LIST_GROUP_SIZE) {
        uint level = i / COARSENING_STEPS, step = i % COARSENING_STEPS;
        ivec2 first, last;
        if (!wanted_pages(level, step, first, last)) continue;
        bool fills_pool = shadow_state.wanted[step] << shadow_state.has_moving_casters > shadow_state.page_count;
        if (fills_pool || max(last.x - first.x, last.y - first.y) >= int(shadow_levels[level].side)) {
            atomicOr(steps_too_fine, 1u << step);
        }
    }
    barrier();
    uint step = min(findLSB(~steps_too_fine), COARSENING_STEPS - 1);
    for (uint level = thread; level < shadow_state.level_count; level += LIST_GROUP_SIZE) slide_window(level, step);
    barrier();
    if (thread != 0) return;
    shadow_state.coarsening = step;
    change_dispatch = uvec4(divide_up(min(shadow_state.changes, MAX_CHANGES), LIST_GROUP_SIZE), live_count, 1, 0);
}
