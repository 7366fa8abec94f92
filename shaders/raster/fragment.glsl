// Interpolates vertices into the `Fragment` that hooks see, with analytic derivatives.
#ifndef RASTER_FRAGMENT
#define RASTER_FRAGMENT

#include "raster/draw.glsl"

// A vertex's attributes, packed so that they can pass from one hardware stage to the next.
const uint VARYING_COUNT = 5;
struct Varyings { vec4 at[VARYING_COUNT]; };

// Varyings at a pixel, and how they change toward the next pixel right and down.
struct Interpolated {
    Varyings value;
    Varyings dx;
    Varyings dy;
};

vec2 vertex_custom_uv(Draw draw, uint vertex) {
#ifdef HAS_CUSTOM_UV
    return custom_uv(hook_vertex(draw, vertex));
#else
    return load_uv(draw.streams, 0, vertex);
#endif
}

// `i` is a constant, and `custom` the vertex's `vertex_custom_uv`.
vec4 vertex_varying(Draw draw, uint vertex, vec2 custom, uint i) {
    return i == 0 ? vec4(local_position(draw, load_position(draw.streams, vertex)), custom.x)
         : i == 1 ? vec4(vertex_normal(draw, vertex), custom.y)
         : i == 2 ? load_color(draw.streams, vertex)
                  : vec4(load_uv(draw.streams, 2 * i - 6, vertex), load_uv(draw.streams, 2 * i - 5, vertex));
}

Varyings vertex_varyings(Draw draw, uint vertex) {
    vec2 custom = vertex_custom_uv(draw, vertex);
    Varyings result;
    [[unroll]] for (uint i = 0; i < VARYING_COUNT; i++) result.at[i] = vertex_varying(draw, vertex, custom, i);
    return result;
}

// The weights of a triangle's second and third corner at a pixel, correct in perspective.
struct Barycentrics {
    vec2 value;
    vec2 dx;
    vec2 dy;
};

// Works on projected corners without dividing them, so they may lie behind the eye.
Barycentrics barycentrics(vec4 corners[3], vec2 pixel) {
    vec3 w = vec3(corners[0].w, corners[1].w, corners[2].w);
    vec3 x = vec3(corners[0].x, corners[1].x, corners[2].x) - pixel.x * w;
    vec3 y = vec3(corners[0].y, corners[1].y, corners[2].y) - pixel.y * w;
    vec3 areas = cross(x, y), areas_dx = cross(y, w), areas_dy = cross(w, x);
    float total = dot(areas, vec3(1));
    float scale = total == 0.0 ? 0.0 : 1.0 / total;
    vec2 value = areas.yz * scale;
    // Snapping lets a sliver cover a pixel that lies, in its own terms, far outside it.
    vec2 inside = clamp(value, 0.0, 1.0);
    return Barycentrics(inside / max(inside.x + inside.y, 1.0),
                        (areas_dx.yz - value * dot(areas_dx, vec3(1))) * scale,
                        (areas_dy.yz - value * dot(areas_dy, vec3(1))) * scale);
}

// Written with differences, so that a value which all corners share comes through exactly.
void interpolate_varying(inout Interpolated result, uint i, mat3x4 corners, Barycentrics weights) {
    mat2x4 edges = mat2x4(corners[1] - corners[0], corners[2] - corners[0]);
    result.value.at[i] = corners[0] + edges * weights.value;
    result.dx.at[i] = edges * weights.dx;
    result.dy.at[i] = edges * weights.dy;
}

Interpolated interpolate(Varyings corners[3], Barycentrics weights) {
    Interpolated result;
    [[unroll]] for (uint i = 0; i < VARYING_COUNT; i++) {
        interpolate_varying(result, i, mat3x4(corners[0].at[i], corners[1].at[i], corners[2].at[i]), weights);
    }
    return result;
}

// The same for a single pixel of a triangle: the corners of only one varying are held at a time.
Interpolated interpolate(Draw draw, uvec3 vertices, Barycentrics weights) {
    mat3x2 custom;
    [[unroll]] for (uint corner = 0; corner < 3; corner++) custom[corner] = vertex_custom_uv(draw, vertices[corner]);
    Interpolated result;
    [[unroll]] for (uint i = 0; i < VARYING_COUNT; i++) {
        mat3x4 corners;
        [[unroll]] for (uint corner = 0; corner < 3; corner++) corners[corner] = vertex_varying(draw, vertices[corner], custom[corner], i);
        interpolate_varying(result, i, corners, weights);
    }
    return result;
}

vec2[4] uv_sets(Varyings v) {
    return vec2[](v.at[3].xy, v.at[3].zw, v.at[4].xy, v.at[4].zw);
}

// Its derivatives are for pixels that are `width` of those of `inputs` wide.
Fragment hook_fragment(Draw draw, Interpolated inputs, float width, vec2 pixel, float depth, bool front_facing) {
    [[unroll]] for (uint i = 0; i < VARYING_COUNT; i++) {
        inputs.dx.at[i] *= width;
        inputs.dy.at[i] *= width;
    }
    Fragment f;
    f.position = vec3(draw.pose.cell) + (draw.pose.offset + from_eye(draw.pose, pixel, depth));
    f.local_position = inputs.value.at[0].xyz;
    f.normal = normalize_or_zero(inputs.value.at[1].xyz) * (front_facing ? 1.0 : -1.0);
    if ((draw.streams.counts & CLUSTER_HAS_NORMALS) == 0) {
        vec3 facing = cross(normalize_or_zero(inputs.dy.at[0].xyz), normalize_or_zero(inputs.dx.at[0].xyz));
        f.normal = normalize_or_zero(world_normal(draw.transform, facing)) * sign(draw.transform.signed_scale);
    }
    f.uv = uv_sets(inputs.value);
    f.uv_dx = uv_sets(inputs.dx);
    f.uv_dy = uv_sets(inputs.dy);
    f.custom_uv = vec2(inputs.value.at[0].w, inputs.value.at[1].w);
    f.custom_uv_dx = vec2(inputs.dx.at[0].w, inputs.dx.at[1].w);
    f.custom_uv_dy = vec2(inputs.dy.at[0].w, inputs.dy.at[1].w);
    f.color = inputs.value.at[2];
    f.time = draw.state.time;
    f.instance_id = draw.info.id;
    f.instance_data = draw.info.data;
    f.world_from_local = hook_world_from_local(draw);
    f.pixel = pixel;
    f.front_facing = front_facing;
    return f;
}

// Selects without indexing, which would put the array in memory.
vec2 pick_set(vec2 sets[4], uint set) {
    return set == 0 ? sets[0] : set == 1 ? sets[1] : set == 2 ? sets[2] : sets[3];
}

// One of a material's standard textures, or white where it has none.
vec4 sample_slot(TextureSlot slot, Fragment f) {
    mat2 linear = mat2(slot.linear);
    return slot.index == NO_TEXTURE
        ? vec4(1)
        : sample_texture(Texture2D(slot.index), linear * pick_set(f.uv, slot.uv_set) + slot.translation,
                         linear * pick_set(f.uv_dx, slot.uv_set), linear * pick_set(f.uv_dy, slot.uv_set));
}

vec4 standard_base_color(uint material, Fragment f) {
    return materials[material].base_color * f.color * sample_slot(materials[material].slots[SLOT_BASE_COLOR], f);
}

// Toward `mask_distance` a blended surface turns opaque, as a masked one does.
float faded_alpha(Draw draw, float alpha) {
    alpha = alpha > 0.0 ? min(alpha, 1.0) : 0.0;
    return (materials[draw.material].flags & MATERIAL_ALWAYS_TRANSPARENT) != 0 ? alpha : mix(1.0, alpha, draw.hook_weights.y);
}

// Each layer has its own pattern of chance, or the nearest would hide exactly the pixels of the others.
uint alpha_layer(Draw draw) {
    return draw.info.id * 31 + draw.material;
}

// Where in its pixel a mask looks: two R2 sequences, over the pixels and over the frames, in fixed point.
vec2 place_by_chance(Fragment f, uint noise_index) {
    const uvec2 R2 = uvec2(3242174889u, 2447445414u);
    uvec2 pixel = uvec2(ivec2(f.pixel));
    return vec2((pixel.x * R2 + pixel.y * R2.yx + noise_index * R2) >> 9) / float(1 << 23) - 0.5;
}

// The base colour as a mask reads it.
vec4 unfiltered_base_color(uint material, Fragment f, uint noise_index) {
    TextureSlot slot = materials[material].slots[SLOT_BASE_COLOR];
    vec4 color = materials[material].base_color * f.color;
    if (slot.index != NO_TEXTURE) {
        mat2 linear = mat2(slot.linear);
        color *= sample_for_mask(Texture2D(slot.index), linear * pick_set(f.uv, slot.uv_set) + slot.translation,
                                 linear * pick_set(f.uv_dx, slot.uv_set), linear * pick_set(f.uv_dy, slot.uv_set),
                                 place_by_chance(f, noise_index));
    }
    return color;
}

#endif
