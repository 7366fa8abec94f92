#version 460
// Sorts the clusters that are about to be drawn into their buckets.
#include "common/prelude.glsl"
#include "common/dispatch.glsl"
#include "visibility/visible.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer State {
    CullState state;
    WorkQueue queues[];
};
layout(std430) buffer Buckets { Bucket buckets[]; };
layout(std430) writeonly buffer Binned { uint binned[]; };

void main() {
    uint position = unfolded_group() * LIST_GROUP_SIZE + gl_LocalInvocationIndex;
    if (position >= queues[QUEUE_BINNED].count) return;
    uint visible_index = state.first_binned + position;
    uint bucket = visible_bucket(visible_index), slot;
    COUNT_BY_KEY(slot, buckets[bucket].cursor, bucket)
    binned[slot] = visible_index;
}
