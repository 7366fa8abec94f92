#version 460
// A thread flags the pages that one change covers in one level.
#include "core/prelude.glsl"
#include "shadows/pool.glsl"
#include "raster/bounds.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer LiveLevels { uint live_levels[]; };
layout(std430) readonly buffer Changes { ShadowChange changes[]; };

void main() {
    if (gl_GlobalInvocationID.x >= min(shadow_state.changes, MAX_CHANGES)) return;
    ShadowChange change = changes[gl_GlobalInvocationID.x];
    if ((change.flags & ~shadow_state.everywhere) == 0) return;
    uint level = live_levels[gl_WorkGroupID.y];
    Pose pose = views[2 * level].pose;
    Box box = place_box(pose, change.cell, mat4x3(1), change.center, change.extent, 0.0);
    Footprint f = project_box(pose, views[2 * level].region.size, box);
    if (!f.on_screen || f.nearest_depth > views[2 * level].far) return;

    uvec2 first = f.first >> DEPTH_PAGE_BITS, last = f.last >> DEPTH_PAGE_BITS;
    for (uint y = first.y; y <= last.y; y++) {
        for (uint x = first.x; x <= last.x; x++) {
            uint entry = level_entry(level, windows[level].first_page + ivec2(x, y));
            if ((page_flags[entry] & change.flags) != change.flags) atomicOr(page_flags[entry], change.flags);
        }
    }
}
