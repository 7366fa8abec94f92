// The scene's tables, and what follows from an instance's record.
#ifndef WORLD_SCENE
#define WORLD_SCENE

layout(std140) uniform Globals { FrameGlobals globals; };
layout(std430) readonly buffer Transforms { InstanceTransform transforms[]; };
layout(std430) readonly buffer Transforms__pairs { u64vec2 transform_pairs[]; };
layout(std430) readonly buffer Instances { InstanceInfo instances[]; };
layout(std430) readonly buffer PreviousTransforms { InstanceTransform previous_transforms[]; };
layout(std430) readonly buffer PreviousInstances { InstanceInfo previous_instances[]; };
layout(std430) readonly buffer Meshes { MeshInfo meshes[]; };
layout(std430) readonly buffer Materials { MaterialInfo materials[]; };

// The previous records hold last frame's values only for an instance that has just changed.
bool changed_this_frame(uint instance) {
    return instances[instance].changed_frame == globals.now.index;
}

uvec4 transform_words(uint index) {
    u64vec2 pair = transform_pairs[index];
    return uvec4(unpack32(pair.x), unpack32(pair.y));
}

// `transforms[instance]` for an index that differs between threads. A software driver gathers each
// component on its own, so wider ones halve the cost; a GPU makes the same four loads.
InstanceTransform load_transform(uint instance) {
    vec4 rows[3];
    [[unroll]] for (uint i = 0; i < 3; i++) rows[i] = uintBitsToFloat(transform_words(4 * instance + i));
    uvec4 last = transform_words(4 * instance + 3);
    return InstanceTransform(rows, ivec3(last.xyz), uintBitsToFloat(last.w));
}

InstanceTransform previous_transform(uint instance, InstanceTransform now) {
    if (changed_this_frame(instance)) now = previous_transforms[instance];
    return now;
}

InstanceInfo previous_info(uint instance) {
    return changed_this_frame(instance) ? previous_instances[instance] : instances[instance];
}

bool is_mirrored(InstanceTransform transform) {
    return transform.signed_scale < 0.0;
}

// From the grid to the world's axes, relative to the instance's cell.
mat4x3 cell_from_grid(InstanceTransform transform) {
    return transpose(mat3x4(transform.rows[0], transform.rows[1], transform.rows[2]));
}

// `precise` and spelled out, so that every shader gets the same bits for the same point.
vec3 transform_direction(mat3 m, vec3 v) {
    precise vec3 result = fma(m[0], v.xxx, fma(m[1], v.yyy, m[2] * v.zzz));
    return result;
}

vec3 transform_point(mat4x3 m, vec3 p) {
    precise vec3 result = fma(m[0], p.xxx, fma(m[1], p.yyy, fma(m[2], p.zzz, m[3])));
    return result;
}

float precise_length(vec3 v) {
    precise float squared = fma(v.x, v.x, fma(v.y, v.y, v.z * v.z));
    return sqrt(squared);
}

vec3 normalize_or_zero(vec3 v) {
    float squared = dot(v, v);
    return squared > 1e-36 ? v * inversesqrt(squared) : vec3(0);
}

// Carries a normal to the world under any scale, mirrored or uneven. Not normalized.
vec3 world_normal(InstanceTransform transform, vec3 normal) {
    mat3 m = mat3(cell_from_grid(transform)) * (1.0 / transform.signed_scale);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return cofactors * normal * sign(transform.signed_scale);
}

// Metres from the camera to the model's bounding sphere. Every view uses the camera's distance, so
// a shadow shows the same hooks as its caster.
float camera_distance(FrameState state, ivec3 cell, vec4 sphere) {
    precise vec3 to_center = vec3(cell - state.camera_cell) + (sphere.xyz - state.camera_offset);
    return max(precise_length(to_center) - sphere.w, 0.0);
}

bool is_beyond_cull_distance(uint instance) {
    float reach = instances[instance].cull_distance;
    return reach < FAR_AWAY && camera_distance(globals.now, transforms[instance].cell, instances[instance].sphere) > reach;
}

// How much of the offset (x), the mask (y) and the depth offset (z) applies, from 0 to 1.
vec3 hook_weights(FrameState state, ivec3 cell, InstanceInfo info) {
    vec3 reach = info.hook_distances;
    precise vec3 weights = (reach - camera_distance(state, cell, info.sphere)) / abs(reach * HOOK_FADE_SHARE);
    return clamp(weights, 0.0, 1.0);
}

#endif
