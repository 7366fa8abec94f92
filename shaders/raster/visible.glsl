// Work items and visible clusters, and how they are packed.
#ifndef RASTER_VISIBLE
#define RASTER_VISIBLE

#include "raster/views.glsl"

// A node or a cluster of an instance, as one view sees it: 24, 12 and 28 bits.
struct Item {
    uint instance;
    uint view;
    uint index;
};

uvec2 pack_item(Item item) {
    return uvec2(item.instance << 8 | (item.view & 0xff), item.view >> 8 << 28 | item.index);
}

Item unpack_item(uvec2 bits) {
    return Item(bits.x >> 8, view_index((bits.x & 0xff) | (bits.y >> 28 << 8)), bits.y & 0x0fffffff);
}

#ifndef VISIBLE_WRITABLE
layout(std430) readonly buffer VisibleClusters { VisibleCluster visible_clusters[]; };

// Its index is the cluster's address in the pool.
Item visible_item(uint position) {
    return unpack_item(uvec2(visible_clusters[position].item[0], visible_clusters[position].item[1]));
}

uint visible_material(uint position) {
    return visible_clusters[position].bucket_and_material & MATERIAL_MASK;
}

uint visible_bucket(uint position) {
    return visible_clusters[position].bucket_and_material >> 16;
}
#endif

#endif
