// Puts a cluster into the visible list, and counts it in its bucket.
#include "raster/cull.glsl"

layout(std430) writeonly buffer VisibleClusters { VisibleCluster visible_clusters[]; };
layout(std430) buffer Buckets { Bucket buckets[]; };

uint choose_bin(uint material, vec3 weights) {
    uint flags = materials[material].flags;
    bvec3 defined = notEqual(flags & uvec3(MATERIAL_OFFSET, MATERIAL_MASKED, MATERIAL_DEPTH_OFFSET), uvec3(0));
    uint without_hooks = (flags & MATERIAL_TWO_SIDED) != 0 ? BIN_TWO_SIDED : BIN_FIXED_FUNCTION;
    return dot(vec3(defined), weights) > 0.0 || (flags & MATERIAL_ALWAYS_TRANSPARENT) != 0 ? materials[material].bin : without_hooks;
}

// The small rasterizer neither clips nor has the bits for long edges, so the first two conditions
// are guarantees. The third is only a matter of speed. An edge's ends may each move by `margin`.
bool has_small_triangles(uint view, Footprint footprint, float edge_metres, float margin) {
    float rest_px = min(footprint.size_px, edge_metres * footprint.px_per_metre);
    float most_px = min(footprint.size_px, (edge_metres + 2.0 * margin) * footprint.px_per_metre);
    return footprint.nearest_depth >= views[view].pose.near && most_px <= SMALL_TRIANGLE_LIMIT_PX
        && rest_px <= constants.small_edge_px;
}

uint bucket_set() {
    return max(constants.round, ROUND_LATE) - ROUND_LATE;
}

// Returns the first of so many slots of the visible list.
uint reserve_visible(uint count) {
    return reserve(QUEUE_VISIBLE + bucket_set(), count, constants.visible_capacity, LIST_GROUP_SIZE);
}

// `slot` has been reserved, and may lie beyond the list's end.
void add_visible(uint slot, Item item, uint material, uint bucket, uint triangles) {
    if (slot >= constants.visible_capacity) return;
    visible_clusters[slot] = VisibleCluster(uint[](pack_item(item).x, pack_item(item).y), bucket << 16 | material);

    uvec2 added = uvec2(1, triangles);
    if (subgroupAllEqual(bucket)) {
        added = subgroupAdd(added);
        if (!subgroupElect()) return;
    }
    bucket += bucket_set() * constants.bucket_count;
    atomicAdd(buckets[bucket].clusters, added.x);
    atomicAdd(buckets[bucket].triangles, added.y);
}
