#version 460
// A workgroup takes a cell and a thread one of its instances. A visible instance starts the
// traversal at only those levels of its hierarchy that can be drawn at its distance, unless its
// impostor will do. With ROOTS_ONLY there is no traversal: it lists its coarsest clusters.
#include "core/prelude.glsl"
#include "raster/survivors.glsl"

layout(std430) readonly buffer Cells { Cell cells[]; };
layout(std430) readonly buffer CellMembers { uint cell_members[]; };
layout(std430) readonly buffer Levels { Level levels[]; };
layout(std430) readonly buffer InstanceFlags { uint instance_flags[]; };
layout(std430) readonly buffer Regions { uvec4 region_dispatch; };

// The error of the last round, at which only clusters without a coarser form pass.
const float ROOTS_ERROR_PX = 1e18;

// Clusters go with the inverse square of the error, so a retry aims at a quarter of the room.
float round_error() {
    if (constants.round <= ROUND_LATE) return constants.pixel_error;
    float by_load = max(constants.pixel_error, 0.5 * MIN_COARSENED_ERROR_PX) * 2.0 * sqrt(uintBitsToFloat(state.overload));
    precise float retry = max(3.0 * max(constants.pixel_error, MIN_COARSENED_ERROR_PX), by_load);
    return constants.round == ROUND_RETRY ? retry : ROOTS_ERROR_PX;
}

// For the passes that follow a round which starts over.
void announce_retry() {
    state.pixel_error = round_error();
    state.bucket_set = bucket_set();
    queues[QUEUE_CLEAR].groups = region_dispatch.xyz;
}

void start_traversal(Item item, Placed placed, MeshInfo mesh) {
    float allowed_nearest = allowed_error(item, placed, mesh.lod_sphere, -1.0) * (1.0 - ERROR_SLACK);
    float allowed_farthest = allowed_error(item, placed, mesh.lod_sphere, 1.0) * (1.0 + ERROR_SLACK);
    for (uint i = mesh.level_count; i > 0; i--) {
        Level level = levels[mesh.first_level + i - 1];
        if (level.max_error <= allowed_nearest) break;
        // A coarse level stands in for finer ones that are not resident.
        if (level.min_cluster_error > allowed_farthest && mesh.is_resident != 0) continue;
        Node root = nodes[level.root];
        if (is_needed(item, placed, root)) append_children(item, root, error_px(item.view, placed, root));
    }
}

// `footprint` is the whole mesh's, which no edge can be longer than.
void add_root_clusters(Item item, Placed placed, MeshInfo mesh, Footprint footprint) {
    uint is_large = uint(!has_small_triangles(item.view, footprint, FAR_AWAY, 0.0));
    for (uint group = mesh.first_root_group; group < mesh.first_root_group + mesh.root_group_count; group++) {
        uint page = page_addresses[nodes[group].page], count = page != NO_PAGE ? nodes[group].count : 0;
        uint first_slot = reserve_visible(count);
        for (uint i = 0; i < count; i++) {
            item.index = page + nodes[group].first + i;
            uint material = drawn_material(item.instance, CLUSTER(item.index).material & MATERIAL_MASK);
            add_visible(first_slot + i, item, material, 2 * choose_bin(material, placed.hook_weights) + is_large,
                        triangle_count(CLUSTER(item.index).counts));
        }
    }
}

// A branch is seldom farther from rest than this share of the most that any is.
const float USUAL_SWAY = 0.1;

// Lists the clusters that an instance's impostor names, if that is fine enough and no hook is on.
bool add_impostor(Item item, Placed placed, MeshInfo mesh, Footprint footprint, float sway_reach) {
    ImpostorInfo impostor = mesh.impostor;
    float error = impostor.error + USUAL_SWAY * sway_reach / placed.scale;
    bool fits = impostor.count > 0 && footprint.nearest_depth >= views[item.view].pose.near
        && footprint.size_px <= IMPOSTOR_LIMIT_PX
        && error <= allowed_error(item, placed, vec4(mesh.center, impostor.radius), -1.0);
    uint page = fits ? page_addresses[impostor.page] : NO_PAGE;
    fits = page != NO_PAGE;
    uvec4 used = uvec4(0);
    [[unroll]] for (uint i = 0; i < IMPOSTOR_CLUSTERS; i++) {
        if (fits && i < impostor.count) {
            used[i] = drawn_material(item.instance, CLUSTER(page + (impostor.clusters[i] >> 2)).material & MATERIAL_MASK);
            fits = ((impostor.clusters[i] & 3) >> min(choose_bin(used[i], placed.hook_weights), 2) & 1) != 0;
        }
    }
    if (fits) {
        uint slot = reserve_visible(impostor.count);
        [[unroll]] for (uint i = 0; i < IMPOSTOR_CLUSTERS; i++) {
            item.index = page + (impostor.clusters[i] >> 2);
            if (i < impostor.count) add_visible(slot + i, item, used[i], constants.impostor_bucket, uint(i == 0));
        }
    }
    return fits;
}

uint cull_instance(Item item) {
    InstanceInfo info = instances[item.instance];
    uint flags = info.material_and_flags;
    if ((flags & views[item.view].instance_mask) == 0) return REJECTED;
#ifdef TARGET_PAGES
    if (views[item.view].instance_flag <= MATERIAL_MASK) flags = instance_flags[item.instance];
#endif
    if ((flags & views[item.view].instance_flag) == 0 || is_beyond_cull_distance(item.instance)) return REJECTED;

    MeshInfo mesh = meshes[info.mesh];
    vec3 moved = motion_of(item, mesh.center);
    Placed placed = place(item, round_error());
    Box box = place_box(item, placed.transform, mat4x3(0), mesh_box(placed.pose, mesh), instance_margin(item.instance, placed));
    float reach = mesh.wind.reach * sway_metres(globals.now, placed.transform, info, placed.hook_weights.x);
    Footprint footprint;
    uint verdict = test_box(item.view, box, moved, reach, footprint);
    if (verdict == ACCEPTED) {
        item = afresh(item, 1);
        placed = place(item, round_error());
        mesh = meshes[instances[item.instance].mesh];
        if (constants.impostor_bucket == 0 || !add_impostor(item, placed, mesh, footprint, reach)) {
#ifdef ROOTS_ONLY
            add_root_clusters(item, placed, mesh, footprint);
#else
            start_traversal(item, placed, mesh);
#endif
        }
    }
    return verdict;
}

void main() RECONVERGES {
    if (constants.round > ROUND_LATE && gl_GlobalInvocationID.x == 0) announce_retry();
    uint member = gl_LocalInvocationIndex, word = member >> 5, bit = 1u << (member & 31);
    for (uint position = gl_WorkGroupID.x, end = source_count(); position < end; position += gl_NumWorkGroups.x) {
        uint cell = cell_items[position].cell, view = cell_items[position].view;
        if (constants.round == ROUND_EARLY && (view & CELL_DEFERRED) != 0) continue;
        if (constants.round == ROUND_LATE && (cell_items[position].deferred[word] & bit) == 0) continue;
        if (member >= cells[cell].count) continue;

        Item item = Item(cell_members[cell * CELL_CAPACITY + member], view_index(view & ~CELL_DEFERRED), 0);
        if (cull_instance(item) == DEFERRED) atomicOr(cell_items[position].deferred[word], bit);
    }
}
