// The ray scene's tables. `RayScene::read` declares them, and binds its own clusters as the geometry.
#ifndef WORLD_RAYS_SCENE
#define WORLD_RAYS_SCENE

#include "world/scene.glsl"

layout(std140) uniform RayScene { RaySceneInfo ray_scene; };
layout(std430) readonly buffer RayInstances { RayInstance ray_instances[]; };
layout(std430) readonly buffer RayTriangles { RayTriangle ray_triangles[]; };
// As in `load_transform`, loads of 64 bits halve a software driver's work.
layout(std430) readonly buffer RayInstances__pairs { uint64_t ray_instance_pairs[]; };
layout(std430) readonly buffer RayTriangles__pairs { uint64_t ray_triangle_pairs[]; };

const uint NO_LEAF = ~0u;

// Where a ray meets a triangle.
struct Contact {
    float distance;
    // Indices into `ray_instances`, or NO_LEAF for a miss, and into `ray_triangles`.
    uint leaf;
    uint triangle;
    // Of the second and the third corner.
    vec2 weights;
};

vec4 as_floats(uint64_t first, uint64_t second) {
    return uintBitsToFloat(uvec4(unpack32(first), unpack32(second)));
}

// Its columns are the rows of the way from the ray scene's space into the mesh's grid.
mat3x4 load_leaf_rows(uint leaf) {
    mat3x4 rows;
    [[unroll]] for (uint i = 0; i < 3; i++) rows[i] = as_floats(ray_instance_pairs[8 * leaf + 2 * i], ray_instance_pairs[8 * leaf + 2 * i + 1]);
    return rows;
}

RayTriangle load_ray_triangle(uint index) {
    uvec4 words[3];
    [[unroll]] for (uint i = 0; i < 3; i++) {
        words[i] = uvec4(unpack32(ray_triangle_pairs[6 * index + 2 * i]), unpack32(ray_triangle_pairs[6 * index + 2 * i + 1]));
    }
    return RayTriangle(uintBitsToFloat(words[0].xyz), words[0].w, uintBitsToFloat(words[1].xyz), words[1].w,
                       uintBitsToFloat(words[2].xyz), uintBitsToFloat(words[2].w));
}

#endif
