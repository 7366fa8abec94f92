#version 460
// Gives each bucket its range of the binned list, and its indirect command. One workgroup.
#include "common/prelude.glsl"
#include "common/dispatch.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer State {
    CullState state;
    WorkQueue queues[];
};
layout(std430) buffer Buckets { Bucket buckets[]; };
layout(push_constant) uniform Constants { BinConstants constants; };

shared uint allocated;

bool is_vertex_draw(uint bucket) {
    return (bucket & 1) != 0 && constants.large_path == PATH_VERTEX;
}

uint[4] command(uint bucket, uint clusters) {
    if (is_vertex_draw(bucket)) return uint[](3 * MAX_CLUSTER_TRIANGLES, clusters, 0u, 0u);
    bool holds_impostors = bucket + 1 == constants.bucket_count;
    uvec2 groups = fold_groups(holds_impostors ? divide_up(clusters, LIST_GROUP_SIZE) : clusters);
    return uint[](groups.x, groups.y, (bucket & 1) != 0 && constants.large_path == PATH_COMPUTE ? LARGE_RASTER_SLICES : 1u, clusters);
}

void main() {
    if (gl_LocalInvocationIndex == 0) allocated = 0;
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < constants.bucket_count; i += LIST_GROUP_SIZE) {
        uint drawn_early = buckets[i].command[is_vertex_draw(i) ? 1 : 3], clusters = buckets[i].clusters - drawn_early;
        buckets[i].cursor = atomicAdd(allocated, clusters);
        buckets[i].command = command(i, clusters);
    }
    barrier();
    if (gl_LocalInvocationIndex != 0) return;
    // The clusters of this phase are the last ones in the visible list.
    state.first_binned = state.binned_clusters;
    state.binned_clusters += allocated;
    queues[QUEUE_BINNED] = WorkQueue(uvec3(fold_groups(divide_up(allocated, LIST_GROUP_SIZE)), 1), allocated);
}
