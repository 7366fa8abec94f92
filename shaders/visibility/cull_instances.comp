#version 460
// A workgroup takes a cell and a thread one of its instances. A visible instance starts the
// traversal at only those levels of its hierarchy that can be drawn at its distance.
#include "common/prelude.glsl"
#include "visibility/cull.glsl"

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
    if (verdict == ACCEPTED) start_traversal(item, placed, mesh);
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
