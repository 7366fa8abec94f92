#version 460
// Sorts the clusters that are about to be drawn into their buckets. To order each bucket from near to
// far it runs twice, with COUNT_SLICES and with SCATTER_TO_SLICES, around `bin_slices.comp`.
#include "common/prelude.glsl"
#include "common/dispatch.glsl"
#include "scene/geometry.glsl"
#include "visibility/visible.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer State {
    CullState state;
    WorkQueue queues[];
};
layout(std430) writeonly buffer Binned { uint binned[]; };

#if defined(COUNT_SLICES) || defined(SCATTER_TO_SLICES)
layout(std430) buffer Cursors { uint slices[]; };

// A float's bits are a logarithm: 32 slices to an octave, from an eighth of a metre to 8 km.
uint depth_slice(Item item) {
    mat4x3 placement = view_from_grid(views[item.view].pose, load_transform(item.instance));
    float depth = transform_point(placement, CLUSTER(item.index).center).z;
    return uint(clamp((floatBitsToInt(depth) >> 18) - (floatBitsToInt(0.125) >> 18), 0, int(DEPTH_SLICES) - 1));
}

uint take_slot(uint visible_index) {
    return atomicAdd(slices[visible_bucket(visible_index) * DEPTH_SLICES + depth_slice(visible_item(visible_index))], 1);
}
#else
layout(std430) buffer Cursors { Bucket buckets[]; };

uint take_slot(uint visible_index) {
    uint bucket = visible_bucket(visible_index), slot;
    COUNT_BY_KEY(slot, buckets[bucket].cursor, bucket)
    return slot;
}
#endif

void main() {
    uint position = unfolded_group() * LIST_GROUP_SIZE + gl_LocalInvocationIndex;
    if (position < queues[QUEUE_BINNED].count) {
        uint visible_index = state.first_binned + position, slot = take_slot(visible_index);
#ifndef COUNT_SLICES
        binned[slot] = visible_index;
#endif
    }
}
