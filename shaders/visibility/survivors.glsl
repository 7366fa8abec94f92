// Puts a cluster into the visible list, and counts it in its bucket.
#include "visibility/cull.glsl"

layout(std430) writeonly buffer VisibleClusters { VisibleCluster visible_clusters[]; };
layout(std430) buffer Buckets { Bucket buckets[]; };

uint choose_bin(uint material, vec3 weights) {
    uint flags = materials[material].flags;
    bvec3 defined = notEqual(flags & uvec3(MATERIAL_OFFSET, MATERIAL_MASKED, MATERIAL_DEPTH_OFFSET), uvec3(0));
    uint without_hooks = (flags & MATERIAL_TWO_SIDED) != 0 ? BIN_TWO_SIDED : BIN_FIXED_FUNCTION;
    return dot(vec3(defined), weights) > 0.0 ? materials[material].bin : without_hooks;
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
    atomicAdd(buckets[bucket].clusters, added.x);
    atomicAdd(buckets[bucket].triangles, added.y);
}
