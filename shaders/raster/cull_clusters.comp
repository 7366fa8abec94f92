#version 460
// A thread tests a cluster. A survivor joins the visible list and is counted in its bucket: the
// raster bin of its material, and whether its triangles are small or large.
#include "core/prelude.glsl"
#include "raster/survivors.glsl"

// Moves each branch's share of a cluster by that branch, and encloses them along the world's axes.
Box box_around_shares(Item item, uint count, float margin) {
    Placed placed = place(item, 0.0);
    Sway sway = sway_of(item, placed);
    vec3 low = vec3(FAR_AWAY), high = -low;
    for (uint i = 1, first = cluster_link(CLUSTER(item.index)); i <= count; i++) {
        uvec2 bits = unpack32(shares[first + i]);
        mat4x3 m = sway_offset_from_grid(sway, bits.y >> 16);
        Item again = afresh(item, i);
        m += cell_from_grid(transform_again(again, placed));
        enclose(low, high, m, share_of(cluster_box(0, again.index), bits));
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
        // A pose's box takes a loop, which must not run while the wind's matrix is held.
        GridBox posed = cluster_box(placed.pose, item.index);
        vec3 moved = motion_of(item, cluster.center);

        // First with the branch that carries most of it, and the slack that the others need.
        Sway sway = sway_of(item, placed);
        // The head of its shares has that branch, their count, and the slack.
        uvec2 anchor = sway.metres > 0.0 ? unpack32(shares[cluster_link(cluster)]) : uvec2(0);
        mat4x3 wind = branch_offset(sway, anchor.x & 0xffff);
        Item again = afresh(item, 1);
        cluster = CLUSTER(again.index);
        float slack = uintBitsToFloat(anchor.y) * sway.metres, end_margin = margin + slack;
#ifdef HAS_WIND
        end_margin += 0.5 * cluster.max_edge * sqrt(dot(wind[0], wind[0]) + dot(wind[1], wind[1]) + dot(wind[2], wind[2]));
#endif
        // Between two joints, an edge can grow to any length.
        if (placed.pose != 0) end_margin = FAR_AWAY;
        Footprint footprint;
        Box box = place_box(again, transform_again(again, placed), wind, placed.pose != 0 ? posed : cluster_box(0, again.index), margin);
        uint verdict = test_box(again.view, box, moved, slack, footprint);
#if !SOFTWARE_IDIOMS
        item = load_item(afresh(position, 1));
#endif
        if (!has_small_triangles(item.view, footprint, cluster.max_edge * placed.scale * pose_stretch(placed.pose), end_margin)) bucket++;
        if (verdict == ACCEPTED && anchor.x >> 16 > 1) {
            box = box_around_shares(item, anchor.x >> 16, margin);
            verdict = test_box(afresh(item, 3).view, box, vec3(0), 0.0, footprint);
        }
#if defined(HAS_WIND) || defined(HAS_SKINS)
        uint deformed = subgroupAdd(uint(verdict == ACCEPTED && (placed.pose != 0 || anchor.x != 0)));
        if (subgroupElect() && deformed != 0) atomicAdd(state.deformed_clusters[bucket_set()], deformed);
#endif
        if (verdict == DEFERRED) append(constants.deferred, item, 1);
        if (verdict == ACCEPTED) add_visible(reserve_visible(1), item, material, bucket, triangle_count(CLUSTER(item.index).counts));
    }
}
