#version 460
// Lists each pair of a cluster and a dirty tile that it touches, at an error well below a voxel. A job
// is a level, a workgroup takes a cell, and a thread one slice of the groups of one of its instances.
#include "core/prelude.glsl"
#include "world/distance_field/triangles.glsl"
#define NEEDS_OF_FIELD
#include "world/streaming/needs.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Cells { Cell cells[]; };
layout(std430) readonly buffer CellMembers { uint cell_members[]; };
layout(std430) readonly buffer Levels { Level levels[]; };
layout(std430) readonly buffer Nodes { Node nodes[]; };
layout(std430) readonly buffer PageAddresses { uint page_addresses[]; };
#include "core/jobs.glsl"

uint level, slice;
// That of the thread's instance.
uint pose = 0;

const float ERROR_VOXELS = 0.1;

vec3 extent_under(mat4x3 m, vec3 extent) {
    return mat3(abs(m[0]), abs(m[1]), abs(m[2])) * extent;
}

// The tiles that a box can seed, within the box around the dirty ones. False if there are none.
bool tiles_of(mat4x3 m, GridBox box, out ivec3 first, out ivec3 last) {
    vec3 middle = m * vec4(box.center, 1), reach = extent_under(m, box.extent) + SEED_RADIUS;
    vec3 low = max(middle - reach, vec3(seed_round.levels[level].dirty_first));
    vec3 high = min(middle + reach, vec3(seed_round.levels[level].dirty_last));
    first = ivec3(low) / int(TILE_VOXELS);
    last = ivec3(high) / int(TILE_VOXELS);
    return all(lessThanEqual(low, high));
}

void add_item(uvec4 item) {
    uint position = atomicAdd(work.count, 1);
    if (position < items.length()) {
        items[position] = item;
        atomicMax(work.groups.x, min(position + 1, MAX_GROUPS));
    }
}

void add_group(uint instance, mat4x3 m, Node group, float allowed_error) {
    if (is_streaming()) note_need(group.page, group.error / allowed_error);
    uint page = page_addresses[group.page];
    for (uint i = 0; page != NO_PAGE && i < group.count; i++) {
        uint address = page + group.first + i;
        if (((instance * 2654435769u + address) * 2246822519u >> 8) % seed_round.parts != seed_round.part) continue;
        Cluster cluster = CLUSTER(address);
        if (cluster.error > allowed_error && cluster.finer_page != NO_PAGE && page_addresses[cluster.finer_page] != NO_PAGE) continue;
        ivec3 first, last;
        if (!tiles_of(m, cluster_box(pose, address), first, last)) continue;
        for (ivec3 tile = first; tile.z <= last.z;) {
            if (is_dirty(level, tile)) add_item(uvec4(instance, address, tile.x | tile.y << 8 | tile.z << 16 | level << 24, 0));
            if (++tile.x > last.x) tile.xy = ivec2(first.x, tile.y + 1);
            if (tile.y > last.y) tile.yz = ivec2(first.y, tile.z + 1);
        }
    }
}

// A node's children, as their first and their end. A group stands for itself.
uvec2 children_of(uint node) {
    return nodes[node].page == NO_PAGE ? nodes[node].first + uvec2(0, nodes[node].count) : node + uvec2(0, 1);
}

bool is_wanted(uint node, mat4x3 m, float allowed_error) {
    ivec3 first, last;
    return nodes[node].error > allowed_error && tiles_of(m, node_box(pose, nodes[node]), first, last);
}

void add_instance(uint instance) {
    if ((instances[instance].material_and_flags & INSTANCE_IN_FIELD) == 0) return;
    InstanceTransform transform = transforms[instance];
    MeshInfo mesh = meshes[instances[instance].mesh];
    mat4x3 m = voxel_from_local(level, transform.cell, cell_from_grid(transform));
    ivec3 first, last;
    pose = pose_of(instances[instance]);
    GridBox box = mesh_box(pose, mesh);
    if (!tiles_of(m, box, first, last)) return;
    if (level > 0 && 2.0 * length(extent_under(m, box.extent)) < 1.0) return;
    float allowed_error = min(ERROR_VOXELS * field.levels[level].voxel_size / abs(transform.signed_scale * pose_stretch(pose)), 0.5 * ROOT_ERROR);

    // The hierarchy has at most two layers below a root.
    for (uint i = 0; i < mesh.level_count; i++) {
        Level detail = levels[mesh.first_level + i];
        if ((detail.min_cluster_error > allowed_error && mesh.is_resident != 0) || !is_wanted(detail.root, m, allowed_error)) continue;
        uvec2 branches = children_of(detail.root);
        for (uint branch = branches.x + slice; branch < branches.y; branch += seed_round.levels[level].slices) {
            uvec2 groups = is_wanted(branch, m, allowed_error) ? children_of(branch) : uvec2(0);
            for (uint group = groups.x; group < groups.y; group++) {
                if (group == branch || is_wanted(group, m, allowed_error)) add_group(instance, m, nodes[group], allowed_error);
            }
        }
    }
}

void main() {
    uvec3 thread;
    if (!find_job(level, thread)) return;
    slice = thread.y;
    Cell cell = cells[thread.x / CELL_CAPACITY];
    ivec3 first, last;
    if (gl_LocalInvocationID.x < cell.count
        && tiles_of(voxel_from_local(level, cell.cell, mat4x3(1)), GridBox(cell.center, cell.extent), first, last)) {
        add_instance(cell_members[thread.x]);
    }
}
