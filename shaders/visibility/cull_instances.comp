#version 460
// A workgroup takes a cell and a thread one of its instances. A visible instance starts the
// traversal at only those levels of its hierarchy that can be drawn at its distance, unless its
// impostor will do.
#include "common/prelude.glsl"
#include "scene/geometry.glsl"
#include "visibility/survivors.glsl"

layout(std430) readonly buffer Cells { Cell cells[]; };
layout(std430) readonly buffer CellMembers { uint cell_members[]; };
layout(std430) readonly buffer Levels { Level levels[]; };
layout(std430) readonly buffer InstanceFlags { uint instance_flags[]; };

void start_traversal(Item item, Placed placed, MeshInfo mesh) {
    float allowed_nearest = allowed_error(item.view, placed, mesh.lod_sphere, -1.0) * (1.0 - ERROR_SLACK);
    float allowed_farthest = allowed_error(item.view, placed, mesh.lod_sphere, 1.0) * (1.0 + ERROR_SLACK);
    for (uint i = mesh.level_count; i > 0; i--) {
        Level level = levels[mesh.first_level + i - 1];
        if (level.max_error <= allowed_nearest) break;
        // A coarse level stands in for finer ones that are not resident.
        if (level.min_cluster_error > allowed_farthest && mesh.is_resident != 0) continue;
        Node root = nodes[level.root];
        if (is_needed(item, placed, root)) append_children(item, placed, root);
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
        && error <= allowed_error(item.view, placed, vec4(mesh.center, impostor.radius), -1.0);
    uint page = fits ? page_addresses[impostor.page] : NO_PAGE;
    fits = page != NO_PAGE;
    uvec4 used = uvec4(replacing_material(item.instance));
    [[unroll]] for (uint i = 0; i < IMPOSTOR_CLUSTERS; i++) {
        if (fits && i < impostor.count) {
            if (used[i] == NO_MATERIAL) used[i] = CLUSTER(page + (impostor.clusters[i] >> 1)).material & MATERIAL_MASK;
            fits = choose_bin(used[i], placed.hook_weights) == ((impostor.clusters[i] & 1) != 0 ? BIN_TWO_SIDED : BIN_FIXED_FUNCTION);
        }
    }
    if (fits) {
        uint slot = reserve(QUEUE_VISIBLE, impostor.count, constants.visible_capacity, LIST_GROUP_SIZE);
        [[unroll]] for (uint i = 0; i < IMPOSTOR_CLUSTERS; i++) {
            item.index = page + (impostor.clusters[i] >> 1);
            if (i < impostor.count) add_visible(slot + i, item, used[i], constants.impostor_bucket, uint(i == 0));
        }
    }
    return fits;
}

uint cull_instance(Item item) {
    InstanceInfo info = instances[item.instance];
    uint flags = info.material_and_flags;
#ifdef TARGET_PAGES
    if (views[item.view].instance_flag <= MATERIAL_MASK) flags = instance_flags[item.instance];
#endif
    if ((flags & views[item.view].instance_flag) == 0 || is_beyond_cull_distance(item.instance)) return REJECTED;

    Placed placed = place(item);
    MeshInfo mesh = meshes[info.mesh];
    Footprint footprint;
    Box box = Box(mesh.center, mesh.extent, instance_margin(item.instance, placed));
    float reach = mesh.wind.reach * sway_metres(globals.now, placed.transform, info, placed.hook_weights.x);
    uint verdict = test_instance_box(item, placed, box, Carried(mat4x3(0), reach), footprint);
    if (verdict == ACCEPTED && !(constants.impostor_bucket != 0 && add_impostor(item, placed, mesh, footprint, reach))) {
        start_traversal(item, placed, mesh);
    }
    return verdict;
}

void main() {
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
