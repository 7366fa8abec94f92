#version 460
// A thread flags the pages that one change covers in one level, and the tiles of them that it makes stale.
#include "core/prelude.glsl"
#include "shadows/pool.glsl"
#include "raster/bounds.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer LiveLevels { uint live_levels[]; };
layout(std430) readonly buffer Changes { ShadowChange changes[]; };

// A shadow that lags by this share of its penumbra's radius looks the same.
const float PENUMBRA_SHARE = 0.5;

// How far a caster between two depths may move unseen: a drawn pixel, or more if its shadow is soft. The
// receivers of a directional light's level lie within half a window of the camera.
float unseen_metres(uint level, Pose pose, float nearest, float farthest) {
    float texel = divisor_at(pose, max(nearest, pose.near)) / pose.focal_px.y;
    float first_receiver = shadow_levels[level].eye.z - texel * float(shadow_levels[level].side * (DEPTH_PAGE_SIDE / 2));
    return max(texel * shadow_state.unseen_texels, PENUMBRA_SHARE * shadow_levels[level].spread * (first_receiver - farthest));
}

void main() {
    if (gl_GlobalInvocationID.x >= min(shadow_state.changes, MAX_CHANGES)) return;
    ShadowChange change = changes[gl_GlobalInvocationID.x];
    if ((change.flags & ~shadow_state.everywhere) == 0 && change.drift == 0.0) return;
    uint level = live_levels[gl_WorkGroupID.y];
    Pose pose = views[2 * level].pose;
    Box box = place_box(pose, change.cell, mat4x3(1), change.center, change.extent, 0.0);
    Footprint f = project_box(pose, views[2 * level].region.size, box);
    if (!f.on_screen || f.nearest_depth > views[2 * level].far) return;

    if (change.drift > 0.0) {
        float farthest = 2.0 * (mat3(pose.view_from_world) * box.center).z - f.nearest_depth;
        change.flags |= drift_flag(max(change.drift / unseen_metres(level, pose, f.nearest_depth, farthest), 1e-20));
    }
    // A change is in one layer at most.
    uint stale_layers = change.flags / PAGE_DIRTY & 3, flags = change.flags & ~(3 * PAGE_DIRTY);
    uvec2 first = f.first >> DEPTH_PAGE_BITS, last = f.last >> DEPTH_PAGE_BITS;
    for (uint y = first.y; y <= last.y; y++) {
        for (uint x = first.x; x <= last.x; x++) {
            uint entry = level_entry(level, windows[level].first_page + ivec2(x, y));
            if (flags != 0 && (page_flags[entry] & flags) != flags) atomicOr(page_flags[entry], flags);
            if (stale_layers == 0) continue;
            uvec2 corner = uvec2(x, y) << DEPTH_PAGE_BITS;
            uint tiles = tiles_between(max(f.first, corner) - corner, min(f.last - corner, DEPTH_PAGE_SIDE - 1));
            entry = draw_entry(level, findLSB(stale_layers), uvec2(x, y));
            if ((to_draw[entry] & tiles) != 0) atomicAnd(to_draw[entry], ~tiles);
        }
    }
}
