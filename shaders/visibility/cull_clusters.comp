#version 460
// A thread tests a cluster. A survivor joins the visible list and is counted in its bucket: the
// raster bin of its material, and whether its triangles are small or large.
#include "common/prelude.glsl"
#include "scene/geometry.glsl"
#include "visibility/survivors.glsl"

// For each cluster that sways: its anchor's branch, how many shares follow, and the anchor's slack.
layout(std430) readonly buffer WindShares { uint64_t wind_shares[]; };

// Moves each branch's share of a cluster by that branch, and encloses them in the world, from the
// instance's cell.
Box box_around_shares(Placed placed, Sway sway, Cluster cluster, uint first, uint count) {
    vec3 corner = cluster.center - cluster.extent, half_step = max(2.0 * cluster.extent, 1.0) / 510.0;
    vec3 low = vec3(FAR_AWAY), high = -low;
    for (uint i = first; i < first + count; i++) {
        uvec2 bits = unpack32(wind_shares[i]);
        vec3 from = vec3(ivec3(uvec3(bits.x) >> uvec3(0, 8, 16) & 0xff)), to = vec3(ivec3(bits.xyy >> uvec3(24, 0, 8) & 0xff));
        mat4x3 m = cell_from_grid(placed.transform) + sway_offset_from_grid(sway, bits.y >> 16);
        vec3 center = m * vec4(corner + (from + to) * half_step, 1);
        vec3 extent = mat3(abs(m[0]), abs(m[1]), abs(m[2])) * ((to - from) * half_step);
        low = min(low, center - extent);
        high = max(high, center + extent);
    }
    // Raster rounds differently.
    return Box(0.5 * (low + high), 0.5 * (high - low), 1e-3 * sway.wind.reach * sway.metres);
}

// The small rasterizer neither clips nor has the bits for long edges, so the first two conditions
// are guarantees. The third is only a matter of speed.
bool has_small_triangles(Item item, Footprint footprint, float edge_metres, float margin) {
    float rest_px = min(footprint.size_px, edge_metres * footprint.px_per_metre);
    float most_px = min(footprint.size_px, (edge_metres + 2.0 * margin) * footprint.px_per_metre);
    return footprint.nearest_depth >= views[item.view].pose.near && most_px <= SMALL_TRIANGLE_LIMIT_PX
        && rest_px <= constants.small_edge_px;
}

void main() {
    FOR_EACH_POSITION(position, source_count()) {
        Item item = load_item(position);
        Cluster cluster = CLUSTER(item.index);
        Placed placed = place(item);
        bool too_coarse = cluster.error > allowed_error(item.view, placed, cluster.lod_sphere, -1.0);
        if (too_coarse && cluster.finer_page != NO_PAGE && page_addresses[cluster.finer_page] != NO_PAGE) continue;

        uint material = replacing_material(item.instance);
        if (material == NO_MATERIAL) material = cluster.material & MATERIAL_MASK;
        float margin = placed.hook_weights.x > 0.0 ? materials[material].max_offset * placed.hook_weights.x : 0.0;

        Sway sway = sway_of(item, placed);
        uint wind = cluster.data >> CLUSTER_WIND_LOW_SHIFT | cluster.counts >> CLUSTER_WIND_HIGH_SHIFT << (32 - CLUSTER_WIND_LOW_SHIFT);
        uvec2 anchor = sway.metres > 0.0 ? unpack32(wind_shares[wind]) : uvec2(0);
        Carried carried = carry(sway, anchor.x & 0xffff, uintBitsToFloat(anchor.y));

        Footprint footprint;
        uint verdict = test_instance_box(item, placed, Box(cluster.center, cluster.extent, margin), carried, footprint);
        if (sway.metres > 0.0 && verdict == ACCEPTED && anchor.x >> 16 > 1) {
            Box tight = box_around_shares(placed, sway, cluster, wind + 1, anchor.x >> 16);
            tight.margin += margin;
            mat4x3 now = view_from_local(views[item.view].pose, placed.transform.cell, mat4x3(1));
            mat4x3 then = view_from_local(views[item.view].previous_pose, placed.transform.cell, mat4x3(1));
            Footprint unused;
            verdict = test_box(item.view, now, then, tight, 0.0, unused);
        }
        if (verdict == DEFERRED) append(constants.deferred, item, 1);
        if (verdict != ACCEPTED) continue;

#ifdef HAS_WIND
        mat3 stretch = mat3(carried.offset_from_grid);
        margin += carried.slack + 0.5 * cluster.max_edge * length(vec3(length(stretch[0]), length(stretch[1]), length(stretch[2])));
#endif
        bool small = has_small_triangles(item, footprint, cluster.max_edge * placed.scale, margin);
        uint bucket = choose_bin(material, placed.hook_weights) * 2 + (small ? 0 : 1);
        uint slot = reserve(QUEUE_VISIBLE, 1, constants.visible_capacity, LIST_GROUP_SIZE);
        add_visible(slot, item, material, bucket, triangle_count(cluster.counts));
    }
}
