#version 460
// Gives each leaf of the ray scene its instance's transform, or turns it off if that has changed since
// the host chose it.
#include "core/prelude.glsl"
#include "world/scene.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std140) uniform RayScene { RaySceneInfo ray_scene; };
layout(std430) readonly buffer RayLeaves { RayLeaf ray_leaves[]; };
layout(std430) writeonly buffer RayInstances { RayInstance ray_instances[]; };
// Each `VkAccelerationStructureInstanceKHR` takes four.
layout(std430) writeonly buffer Records { uvec4 records[]; };

const uint TRIANGLE_FACING_CULL_DISABLE = 1;
// No ray has this bit. lavapipe takes an instance without any for inactive, and then breaks the others.
const uint NO_RAYS = 128;

uint ray_mask(RayLeaf leaf) {
    uint flags = instances[leaf.slot].material_and_flags;
    bool is_seen = (flags & INSTANCE_VISIBLE) != 0 && (flags & ray_scene.instance_mask) != 0;
    bool is_current = leaf.root != NO_NODE && int(instances[leaf.slot].changed_frame - leaf.frame) <= 0;
    return !is_current ? 0 : (is_seen ? RAY_SEES : 0) | ((flags & INSTANCE_CASTS_SHADOW) != 0 ? RAY_IS_SHADOWED : 0);
}

void main() {
    uint index = gl_GlobalInvocationID.x, mask = 0;
    // A leaf that is off shrinks to a speck.
    mat4x3 from_grid = mat4x3(1e-9);
    RayLeaf leaf = RayLeaf(0, 0, NO_NODE, 0, uvec2(0));
    if (index < ray_scene.leaf_count) {
        leaf = ray_leaves[index];
        mask = ray_mask(leaf);
        InstanceTransform transform = load_transform(leaf.slot);
        // The determinant of a very fine grid would leave the range of 32 bits.
        mat3 to_grid = inverse(mat3(cell_from_grid(transform)) / transform.signed_scale) / transform.signed_scale;
        if (!(dot(abs(to_grid[0]) + abs(to_grid[1]) + abs(to_grid[2]), vec3(1)) < FAR_AWAY)) mask = 0;
        if (mask != 0) {
            from_grid = cell_from_grid(transform);
            from_grid[3] += vec3(transform.cell - ray_scene.origin);
        }
        mat3x4 rows = transpose(mat4x3(to_grid[0], to_grid[1], to_grid[2], to_grid * -from_grid[3]));
        ray_instances[index] = RayInstance(vec4[](rows[0], rows[1], rows[2]), leaf.root, mask, leaf.slot, leaf.first_triangle);
    }
#ifdef RAY_QUERIES
    if (4 * index < records.length()) {
        [[unroll]] for (uint row = 0; row < 3; row++) records[4 * index + row] = floatBitsToUint(transpose(from_grid)[row]);
        records[4 * index + 3] = uvec4(index | (mask | NO_RAYS) << 24, TRIANGLE_FACING_CULL_DISABLE << 24, mask != 0 ? leaf.structure : ray_scene.any_mesh);
    }
#endif
}
