#version 460
// Starts a coarser round if the last one overflowed a list: forgets what was found, and fills in
// the dispatches that are otherwise empty. One workgroup.
#include "common/prelude.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer State {
    CullState state;
    WorkQueue queues[];
};
layout(std430) writeonly buffer Buckets { Bucket buckets[]; };
layout(std430) readonly buffer Regions { uvec4 region_dispatch; };
layout(push_constant) uniform Constants { RetryConstants constants; };

void main() {
    if ((state.overflowed_rounds & constants.after_rounds) == 0) return;
    for (uint i = gl_LocalInvocationIndex; i < constants.bucket_count; i += LIST_GROUP_SIZE) {
        buckets[i] = Bucket(uint[](0u, 0u, 0u, 0u), 0, 0, 0);
    }
    if (gl_LocalInvocationIndex != 0) return;
    state.pixel_error = constants.pixel_error;
    state.binned_clusters = 0;
    queues[QUEUE_VISIBLE].count = 0;
    queues[QUEUE_CLEAR].groups = region_dispatch.xyz;
    queues[constants.cell_queue] = queues[QUEUE_CELLS];
}
