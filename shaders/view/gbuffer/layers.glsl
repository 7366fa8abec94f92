// What shading hands on for each layer, by its slot.
#ifndef VIEW_GBUFFER_LAYERS
#define VIEW_GBUFFER_LAYERS

#include "raster/layers.glsl"
#include "view/gbuffer/lobes.glsl"

// Shading writes a packed `SurfacePoint`, and each later pass its own result in that place.
layout(std430) buffer LayerRecords { uvec4 layer_records[]; };
layout(std430) buffer LayerAlphas { float layer_alphas[]; };
layout(std430) buffer LayerMotion { uint layer_motion[]; };
// These hold something only where the point has lobes, and where the material transmits.
layout(std430) buffer LayerLobes { uvec4 layer_lobes[]; };
layout(std430) buffer LayerMoreLobes { uvec4 layer_more_lobes[]; };
layout(std430) buffer LayerTints { uint layer_tints[]; };
layout(std430) buffer LayerPassages { uvec4 layer_passages[]; };

// The way of a ray through glass, along the world's axes.
struct Passage {
    // From where it enters to where it leaves, in metres.
    vec3 inside;
    // What is added to its direction.
    vec3 turn;
    // The share by which blue light is displaced more than green, and red less.
    float dispersion;
    // The standard deviation of its direction, in radians.
    float spread;
};

uvec4 pack_halves(vec4 first, vec4 second) {
    first = clamp(first, -HALF_MAX, HALF_MAX);
    second = clamp(second, -HALF_MAX, HALF_MAX);
    return uvec4(packHalf2x16(first.xy), packHalf2x16(first.zw), packHalf2x16(second.xy), packHalf2x16(second.zw));
}

vec4 unpack_halves(uvec2 bits) {
    return vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y));
}

// What absorption leaves, as square roots of ten bits.
uint pack_tint(vec3 tint) {
    uvec3 steps = uvec3(round_to_int(sqrt(tint) * 1023.0));
    return steps.r | steps.g << 10 | steps.b << 20;
}

vec3 load_tint(uint slot) {
    vec3 root = vec3(ivec3(uvec3(layer_tints[slot]) >> uvec3(0, 10, 20) & 1023)) / 1023.0;
    return root * root;
}

Passage load_passage(uint slot) {
    uvec4 bits = layer_passages[slot];
    vec4 first = unpack_halves(bits.xy), second = unpack_halves(bits.zw);
    return Passage(first.xyz, second.xyz, first.w, second.w);
}

Lobes load_layer_lobes(uint slot) {
    PackedLobes bits = PackedLobes(layer_lobes[slot], uvec4(0));
    if (has_second_half(bits.first)) bits.second = layer_more_lobes[slot];
    return unpack_lobes(bits);
}

#endif
