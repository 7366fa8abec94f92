// Skins and morph targets: where a pose takes a vertex, and a box of many. All of it stays within the
// mesh's grid, and comes before the instance's transform.
#ifndef WORLD_DEFORMATION
#define WORLD_DEFORMATION

#include "world/geometry.glsl"
#include "world/scene.glsl"

// A `MeshPose`, three rows for each of its joints, and its weights.
layout(std430) readonly buffer Poses { u64vec2 poses[]; };
layout(std430) readonly buffer Poses__heads { MeshPose pose_heads[]; };
layout(std430) readonly buffer Poses__words { float pose_words[]; };
// For each cluster that sways, and each node of a mesh with a skin: a head, and then its `Share`s.
layout(std430) readonly buffer Shares { uint64_t shares[]; };

const uint POSE_HEAD_ROWS = 4;

// 0 for a mesh that has neither a skin nor morph targets.
uint pose_of(InstanceInfo info) {
#ifdef HAS_SKINS
    return (info.material_and_flags & INSTANCE_IS_POSED) != 0 ? info.deformation : 0;
#else
    return 0;
#endif
}

vec4 pose_row(uint row) {
    u64vec2 pair = poses[row];
    return uintBitsToFloat(uvec4(unpack32(pair.x), unpack32(pair.y)));
}

MeshPose load_mesh_pose(uint pose) {
    return pose_heads[pose / POSE_HEAD_ROWS];
}

uint joint_count(MeshPose pose) {
    return pose.joints & 0xffff;
}

mat4x3 joint_matrix(uint pose, uint joint) {
    uint row = pose + POSE_HEAD_ROWS + 3 * joint;
    return transpose(mat3x4(pose_row(row), pose_row(row + 1), pose_row(row + 2)));
}

// One cluster in one pose. Places are words of the geometry pool.
struct Deformation {
    uint pose;
    uint block;
    uint influences;
    uint influence_count;
    // Where each vertex's deltas start; 0 if the cluster has none, or no target any weight.
    uint starts;
};

Deformation deformation_of(uint pose, uint address) {
    Deformation d = Deformation(pose, 0, 0, 0, 0);
    if (pose != 0) {
        d.block = (address << 4) + cluster_link(CLUSTER(address));
        uvec2 head = load_pair(d.block);
        d.influences = d.block + 2 + 2 * (head.x & 0xffff);
        d.influence_count = head.x >> 16;
        bool has_deltas = head.y != 0 && load_mesh_pose(pose).weight_sum > 0.0;
        d.starts = has_deltas ? d.influences + d.influence_count * (CLUSTER(address).counts & 0xff) : 0;
    }
    return d;
}

// What the morph targets add to a vertex's position, and to its normal.
mat2x3 morph(Deformation d, uint vertex) {
    precise vec3 position = vec3(0);
    vec3 normal = vec3(0);
    if (d.starts != 0) {
        MeshPose pose = load_mesh_pose(d.pose);
        uint weights = 4 * (d.pose + POSE_HEAD_ROWS + 3 * joint_count(pose));
        uint end = d.block + GEOMETRY(geometry_words, d.starts + vertex + 1, 0);
        for (uint at = d.block + GEOMETRY(geometry_words, d.starts + vertex, 0); at < end; at += 4) {
            uvec2 rest = load_pair(at + 2);
            float weight = pose_words[weights + (rest.x & 0xffff)];
            position += (unpack_position(load_pair(at)) - float(1 << POSITION_BITS - 1)) * (weight * pose.morph_step);
            normal += vec3(ivec3(rest.x, rest.y << 16, rest.y) >> 16) * (weight / NORMAL_DELTA_STEPS);
        }
    }
    return mat2x3(position, normal);
}

// A joint in the low half, and its weight in the high one.
uint load_influence(Deformation d, uint vertex, uint index) {
    return GEOMETRY(geometry_words, d.influences + vertex * d.influence_count + index, 0);
}

float weight_of(uint influence) {
    return float(int(influence >> 16)) * (1.0 / float(FULL_WEIGHT));
}

// A vertex has the same bits in every cluster, since further influences only add zeros.
vec3 deformed_position(Deformation d, Streams streams, uint vertex) {
    precise vec3 position = load_position(streams, vertex);
#ifdef HAS_SKINS
    position += morph(d, vertex)[0];
    precise vec3 sum = vec3(0);
    for (uint i = 0; i < d.influence_count; i++) {
        uint influence = load_influence(d, vertex, i);
        sum += transform_point(joint_matrix(d.pose, influence & 0xffff), position) * weight_of(influence);
    }
    if (d.influence_count != 0) position = sum;
#endif
    return position;
}

// The mix of a vertex's joints, for directions.
mat3 skin_matrix(Deformation d, uint vertex) {
    mat3 sum = mat3(d.influence_count == 0 ? 1.0 : 0.0);
    for (uint i = 0; i < d.influence_count; i++) {
        uint influence = load_influence(d, vertex, i);
        sum += mat3(joint_matrix(d.pose, influence & 0xffff)) * weight_of(influence);
    }
    return sum;
}

// Not normalized.
vec3 deformed_normal(Deformation d, Streams streams, uint vertex) {
    vec3 normal = load_normal(streams, vertex);
    if (d.pose != 0) {
        mat3 m = skin_matrix(d, vertex);
        vec3 across = cross(m[1], m[2]);
        normal = mat3(across, cross(m[2], m[0]), cross(m[0], m[1])) * (normal + morph(d, vertex)[1]);
        normal = normalize_or_zero(normal) * (dot(m[0], across) < 0.0 ? -1.0 : 1.0);
    }
    return normal;
}

// Whether the heaviest joint of a triangle's first corner mirrors, which turns it inside out.
bool is_mirrored(Deformation d, uint corner) {
    bool has_mirrors = d.influence_count != 0 && load_mesh_pose(d.pose).joints >> 31 != 0;
    return has_mirrors && determinant(mat3(joint_matrix(d.pose, load_influence(d, corner, 0) & 0xffff))) < 0.0;
}

// In grid steps.
struct GridBox {
    vec3 center;
    vec3 extent;
};

// The part of a box that a `Share` names.
GridBox share_of(GridBox whole, uvec2 bits) {
    vec3 half_step = max(2.0 * whole.extent, 1.0) / 510.0;
    vec3 from = vec3(ivec3(uvec3(bits.x) >> uvec3(0, 8, 16) & 0xff)), to = vec3(ivec3(bits.xyy >> uvec3(24, 0, 8) & 0xff));
    return GridBox(whole.center - whole.extent + (from + to) * half_step, (to - from) * half_step);
}

void enclose(inout vec3 low, inout vec3 high, mat4x3 m, GridBox box) {
    vec3 center = m * vec4(box.center, 1), extent = mat3(abs(m[0]), abs(m[1]), abs(m[2])) * box.extent;
    low = min(low, center - extent);
    high = max(high, center + extent);
}

// A vertex is a mix of where its joints would each take it, so it stays within the box around all that
// they do to their shares. Those start at `first`, in the geometry pool or else among `shares`.
GridBox posed_box(uint pose, GridBox rest, float morph_reach, uint first, uint count, bool is_in_pool) {
    MeshPose whole = load_mesh_pose(pose);
    GridBox box = GridBox(rest.center, rest.extent + morph_reach);
    if (count > 2 && 2 * count > joint_count(whole)) {
        // With most of the joints, it is nearly the whole mesh.
        box = GridBox(whole.center, whole.extent);
    } else if (count > 0) {
        vec3 low = vec3(FAR_AWAY), high = -low;
        for (uint i = 0; i < count; i++) {
            uvec2 bits = is_in_pool ? load_pair(first + 2 * i) : unpack32(shares[first + i]);
            GridBox share = share_of(rest, bits);
            enclose(low, high, joint_matrix(pose, bits.y >> 16), GridBox(share.center, share.extent + morph_reach));
        }
        box = GridBox(0.5 * (low + high), 0.5 * (high - low));
    }
    // Raster rounds differently.
    box.extent += 4e-6 * (abs(box.center) + whole.stretch * rest.center);
    return box;
}

GridBox mesh_box(uint pose, MeshInfo mesh) {
    GridBox box = GridBox(mesh.center, mesh.extent);
    if (pose != 0) {
        MeshPose whole = load_mesh_pose(pose);
        box = GridBox(whole.center, whole.extent + 4e-6 * (abs(whole.center) + whole.stretch * mesh.center));
    }
    return box;
}

GridBox node_box(uint pose, Node node) {
    GridBox box = GridBox(node.center, node.extent);
    if (pose != 0) box = posed_box(pose, box, load_mesh_pose(pose).morph_reach, node.branch + 1, uint(shares[node.branch]), false);
    return box;
}

GridBox cluster_box(uint pose, uint address) {
    GridBox box = GridBox(CLUSTER(address).center, CLUSTER(address).extent);
    if (pose != 0) {
        uint block = (address << 4) + cluster_link(CLUSTER(address));
        uvec2 head = load_pair(block);
        MeshPose whole = load_mesh_pose(pose);
        float morph_reach = min(whole.morph_reach, uintBitsToFloat(head.y) * whole.morph_step * whole.weight_sum);
        box = posed_box(pose, box, morph_reach, block + 2, head.x & 0xffff, true);
    }
    return box;
}

// The most that a pose lengthens an error.
float pose_stretch(uint pose) {
    return pose != 0 ? load_mesh_pose(pose).stretch : 1.0;
}

#endif
