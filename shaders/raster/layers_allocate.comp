#version 460
// Gives each pixel empty slots for the transparent surfaces that the opaque rounds counted in it.
#include "core/prelude.glsl"
#define LAYERS_WRITABLE
#include "raster/layers.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(push_constant) uniform Constants { uint capacity; uint sorted_layers; };

void allocate(uvec2 pixel, uint surfaces) {
    uint slots = min(surfaces, sorted_layers + TAIL_SLOTS), first;
    ADD_BY_KEY(first, layer_counts.wanted_slots, 0u, slots)
    for (uint slot = first; slot < min(first + slots, capacity); slot++) {
        layer_keys[slot] = 0;
        layer_pixels[slot] = NO_PIXEL;
    }
    if (first + slots <= capacity) {
        bool has_tail = surfaces > slots;
        layer_heads[texel_index(pixel)] = pack_head(Head(first, has_tail ? sorted_layers : slots, has_tail));
        uint index;
        COUNT_BY_KEY(index, layer_counts.pixels.count, 0u)
        covered_pixels[index] = pack_pixel(pixel);
        if (index % LIST_GROUP_SIZE == 0) atomicMax(layer_counts.ordering.groups.x, min(index / LIST_GROUP_SIZE + 1, MAX_GROUPS));
    } else {
        layer_heads[texel_index(pixel)] = HEAD_NO_ROOM;
        atomicAdd(layer_counts.fragments, surfaces);
    }
}

void main() RECONVERGES {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    uint surfaces = 0;
    if (all(lessThan(pixel, views[0].region.size))) surfaces = layer_heads[texel_index(pixel)];
    if (surfaces != 0) allocate(pixel, surfaces);
}
