// Where each bucket lies in the binned list, and its indirect command. Every workgroup sums the
// buckets for itself, which costs less than a pass and a barrier for that.
#include "core/dispatch.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer State {
    CullState state;
    WorkQueue queues[];
};
layout(std430) buffer Buckets { Bucket buckets[]; };
layout(push_constant) uniform Constants { BinConstants constants; };

// The part of the visible list that is to be drawn.
uvec2 unbinned_range() {
    bool follows_early = constants.binning == BINNING_LATE && state.bucket_set == 0;
    return uvec2(follows_early ? state.early_clusters : 0,
                 min(queues[QUEUE_VISIBLE + state.bucket_set].count, constants.visible_capacity));
}

uint in_latest_set(uint bucket) {
    return state.bucket_set * constants.bucket_count + bucket;
}

// The early round writes this, so it must not read it.
uint drawn_early(uint bucket) {
    return constants.binning != BINNING_LATE ? 0 : buckets[in_latest_set(bucket)].early_clusters;
}

uint unbinned_clusters(uint bucket) {
    return buckets[in_latest_set(bucket)].clusters - drawn_early(bucket);
}

// Each thread sums a run of buckets.
shared uint bucket_run_totals[LIST_GROUP_SIZE];

uint bucket_run() {
    return divide_up(constants.bucket_count, LIST_GROUP_SIZE);
}

uint sum_buckets(uint first, uint end) {
    uint sum = 0;
    for (uint bucket = first; bucket < end; bucket++) sum += unbinned_clusters(bucket);
    return sum;
}

// The whole workgroup must call this before `bucket_start`.
void sum_bucket_runs() {
    uint first = gl_LocalInvocationIndex * bucket_run();
    bucket_run_totals[gl_LocalInvocationIndex] = sum_buckets(first, min(first + bucket_run(), constants.bucket_count));
    barrier();
}

uint bucket_start(uint bucket) {
    uint runs = bucket / bucket_run(), start = sum_buckets(runs * bucket_run(), bucket);
    for (uint run = 0; run < runs; run++) start += bucket_run_totals[run];
    return start;
}

uint[4] command(uint bucket, uint clusters) {
    bool is_large = (bucket & 1) != 0, holds_impostors = bucket + 1 == constants.bucket_count;
    if (is_large && constants.large_path == PATH_VERTEX) return uint[](3 * MAX_CLUSTER_TRIANGLES, clusters, 0u, 0u);
    uvec2 groups = fold_groups(holds_impostors ? divide_up(clusters, LIST_GROUP_SIZE) : clusters);
    return uint[](groups.x, groups.y, is_large && constants.large_path == PATH_COMPUTE ? LARGE_RASTER_SLICES : 1u, clusters);
}

// Leaves for raster and for the late round what they need of a bucket. One thread does this for each.
void publish_bucket(uint bucket) {
    uint clusters = unbinned_clusters(bucket);
    buckets[bucket].command = command(bucket, clusters);
    buckets[bucket].first = bucket_start(bucket);
    if (constants.binning == BINNING_EARLY) {
        buckets[bucket].early_clusters = clusters;
        if (bucket == 0) state.early_clusters = unbinned_range().y;
    }
}
