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
layout(std430) readonly buffer Palettes { uint palettes[]; };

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

// Where the pairs of an instance's palette start and end. `flags` is its `material_and_flags`.
uvec2 palette_pairs(uint instance, uint flags) {
    uvec2 pairs = uvec2(0);
    if ((flags & INSTANCE_HAS_PALETTE) != 0) {
        uint address = instances[instance].look;
        pairs = address + 2 + uvec2(0, palettes[address + 1]);
    }
    return pairs;
}

// What an instance draws in place of one of its model's own materials.
uint drawn_material(uint instance, uint own) {
    uint flags = instances[instance].material_and_flags, material = flags & MATERIAL_MASK;
    if (material == NO_MATERIAL) material = own;
    for (uvec2 pairs = palette_pairs(instance, flags); pairs.x < pairs.y; pairs.x++) {
        if (palettes[pairs.x] >> 16 == own) material = palettes[pairs.x] & MATERIAL_MASK;
    }
    return material;
}

vec3 instance_tint(uint instance) {
    uint bits = instances[instance].look;
    if ((instances[instance].material_and_flags & INSTANCE_HAS_PALETTE) != 0) bits = palettes[bits];
    vec3 root = vec3(ivec3(uvec3(bits) >> uvec3(0, TINT_BITS, 2 * TINT_BITS) & (1 << TINT_BITS) - 1)) / TINT_WHITE;
    return root * root;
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
