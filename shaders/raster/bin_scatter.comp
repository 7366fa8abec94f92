#version 460
// Sorts the clusters that are about to be drawn into their buckets. To order each bucket from near to
// far it runs twice, with COUNT_SLICES and with SCATTER_TO_SLICES, around `bin_slices.comp`.
#include "core/prelude.glsl"
#include "world/geometry.glsl"
#include "raster/bins.glsl"
#include "raster/visible.glsl"

layout(std430) writeonly buffer Binned { uint binned[]; };

#if defined(COUNT_SLICES) || defined(SCATTER_TO_SLICES)
layout(std430) buffer Slices { uint slices[]; };

// A float's bits are a logarithm: 32 slices to an octave, from an eighth of a metre to 8 km.
uint depth_slice(Item item) {
    mat4x3 placement = view_from_grid(views[item.view].pose, load_transform(item.instance));
    float depth = transform_point(placement, CLUSTER(item.index).center).z;
    return uint(clamp((floatBitsToInt(depth) >> 18) - (floatBitsToInt(0.125) >> 18), 0, int(DEPTH_SLICES) - 1));
}

void begin_workgroup() {}

uint take_slot(uint visible_index) {
    return atomicAdd(slices[visible_bucket(visible_index) * DEPTH_SLICES + depth_slice(visible_item(visible_index))], 1);
}
#else
void begin_workgroup() {
    sum_bucket_runs();
    if (gl_WorkGroupID.x == 0) {
        for (uint bucket = gl_LocalInvocationIndex; bucket < constants.bucket_count; bucket += LIST_GROUP_SIZE) publish_bucket(bucket);
    }
}

uint take_slot(uint visible_index) {
    uint bucket = visible_bucket(visible_index), rank;
    COUNT_BY_KEY(rank, buckets[in_latest_set(bucket)].cursor, bucket)
    // The cursor has counted each cluster once for every time that it was binned.
    return bucket_start(bucket) + rank - (constants.binning == BINNING_AGAIN ? unbinned_clusters(bucket) : drawn_early(bucket));
}
#endif

// The dispatch covers the first two rounds together, so it may be too long for the late one, and too
// short for a retry.
void main() RECONVERGES {
    uvec2 range = unbinned_range();
    if (gl_WorkGroupID.x == 0 || range.x + gl_WorkGroupID.x * LIST_GROUP_SIZE < range.y) {
        begin_workgroup();
        for (uint index = range.x + gl_GlobalInvocationID.x; index < range.y; index += gl_NumWorkGroups.x * LIST_GROUP_SIZE) {
            uint slot = take_slot(index);
#ifndef COUNT_SLICES
            binned[slot] = index;
#endif
        }
    }
}
