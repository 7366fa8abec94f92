#version 460
// A thread tests a cluster. A survivor joins the visible list and is counted in its bucket: the
// raster bin of its material, and whether its triangles are small or large.
#include "core/prelude.glsl"
#include "world/geometry.glsl"
#include "raster/survivors.glsl"

// For each cluster that sways: its anchor's branch, how many shares follow, and the anchor's slack.
layout(std430) readonly buffer WindShares { uint64_t wind_shares[]; };

// Where a cluster's anchor lies among the shares. Its own shares follow.
uint first_share(Cluster cluster) {
    return cluster.data >> CLUSTER_WIND_LOW_SHIFT | cluster.counts >> CLUSTER_WIND_HIGH_SHIFT << (32 - CLUSTER_WIND_LOW_SHIFT);
}

// Moves each branch's share of a cluster by that branch, and encloses them along the world's axes.
Box box_around_shares(Item item, uint count, float margin) {
    Placed placed = place(item, 0.0);
    Sway sway = sway_of(item, placed);
    vec3 low = vec3(FAR_AWAY), high = -low;
    for (uint i = 1, first = first_share(CLUSTER(item.index)); i <= count; i++) {
        uvec2 bits = unpack32(wind_shares[first + i]);
        mat4x3 m = sway_offset_from_grid(sway, bits.y >> 16);
        Item again = afresh(item, i);
        m += cell_from_grid(transform_again(again, placed));
        Cluster cluster = CLUSTER(again.index);
        vec3 corner = cluster.center - cluster.extent, half_step = max(2.0 * cluster.extent, 1.0) / 510.0;
        vec3 from = vec3(ivec3(uvec3(bits.x) >> uvec3(0, 8, 16) & 0xff)), to = vec3(ivec3(bits.xyy >> uvec3(24, 0, 8) & 0xff));
        vec3 center = m * vec4(corner + (from + to) * half_step, 1);
        vec3 extent = mat3(abs(m[0]), abs(m[1]), abs(m[2])) * ((to - from) * half_step);
        low = min(low, center - extent);
        high = max(high, center + extent);
    }
    // Raster rounds differently.
    margin += 1e-3 * sway.wind.reach * sway.metres;
    return place_box(views[item.view].pose, transforms[afresh(item.instance, 1)].cell, mat4x3(1), 0.5 * (low + high), 0.5 * (high - low), margin);
}

void main() RECONVERGES {
    FOR_EACH_POSITION(position, source_count()) {
        Item item = load_item(position);
        Cluster cluster = CLUSTER(item.index);
        Placed placed = place(item, state.pixel_error);
        bool too_coarse = cluster.error > allowed_error(item, placed, cluster.lod_sphere, -1.0);
        if (too_coarse && cluster.finer_page != NO_PAGE && page_addresses[cluster.finer_page] != NO_PAGE) continue;

        uint material = drawn_material(item.instance, cluster.material & MATERIAL_MASK);
        float margin = placed.hook_weights.x > 0.0 ? materials[material].max_offset * placed.hook_weights.x : 0.0;
        uint bucket = 2 * choose_bin(material, placed.hook_weights);
        vec3 moved = motion_of(item, cluster.center);

        // First with the branch that carries most of it, and the slack that the others need.
        Sway sway = sway_of(item, placed);
        uvec2 anchor = sway.metres > 0.0 ? unpack32(wind_shares[first_share(cluster)]) : uvec2(0);
        mat4x3 wind = branch_offset(sway, anchor.x & 0xffff);
        Item again = afresh(item, 1);
        cluster = CLUSTER(again.index);
        float slack = uintBitsToFloat(anchor.y) * sway.metres, end_margin = margin + slack;
#ifdef HAS_WIND
        end_margin += 0.5 * cluster.max_edge * sqrt(dot(wind[0], wind[0]) + dot(wind[1], wind[1]) + dot(wind[2], wind[2]));
#endif
        Footprint footprint;
        Box box = place_box(again, transform_again(again, placed), wind, cluster.center, cluster.extent, margin);
        uint verdict = test_box(again.view, box, moved, slack, footprint);
#if !SOFTWARE_IDIOMS
        item = load_item(afresh(position, 1));
#endif
        if (!has_small_triangles(item.view, footprint, cluster.max_edge * placed.scale, end_margin)) bucket++;
        if (verdict == ACCEPTED && anchor.x >> 16 > 1) {
            box = box_around_shares(item, anchor.x >> 16, margin);
            verdict = test_box(afresh(item, 3).view, box, vec3(0), 0.0, footprint);
        }
        if (verdict == DEFERRED) append(constants.deferred, item, 1);
        if (verdict == ACCEPTED) add_visible(reserve_visible(1), item, material, bucket, triangle_count(CLUSTER(item.index).counts));
    }
}
