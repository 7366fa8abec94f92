// The transparent surfaces in front of each pixel's opaque one. A pixel has a head, which points to a
// run of slots, nearest first. A slot has a key like a texel of the visibility buffer.
//
// A pixel with too many has a tail, which takes two more slots. The first holds one of the tail's
// surfaces, drawn by lot, which stands for all. The second holds their count and their weights' sum.
#ifndef RASTER_LAYERS
#define RASTER_LAYERS

#include "core/dispatch.glsl"
#include "raster/target.glsl"

#ifdef LAYERS_WRITABLE
#define LAYERS_ACCESS
#else
#define LAYERS_ACCESS readonly
#endif

// Until slots are allocated, a head is the pixel's count of surfaces.
layout(std430) LAYERS_ACCESS buffer LayerHeads { uint layer_heads[]; };
layout(std430) LAYERS_ACCESS buffer LayerKeys { uint64_t layer_keys[]; };
// The pixel of each slot, or NO_PIXEL where it holds no surface.
layout(std430) LAYERS_ACCESS buffer LayerPixels { uint layer_pixels[]; };
layout(std430) LAYERS_ACCESS buffer LayerCounts { LayerState layer_counts; };
// The pixels that have slots.
layout(std430) LAYERS_ACCESS buffer CoveredPixels { uint covered_pixels[]; };

const uint NO_PIXEL = ~0u, NO_SLOT = ~0u;
const uint HEAD_COUNT_MASK = 15, HEAD_HAS_TAIL = 16;
// One of its layers blurs what lies behind it.
const uint HEAD_BLURS = 32;
// The head of a pixel that got no slots.
const uint HEAD_NO_ROOM = HEAD_BLURS | 1u << 31;

struct Head {
    uint first;
    // While raster fills the slots this leaves out the tail's surface, and afterwards it counts it.
    uint count;
    bool has_tail;
};

uint pack_head(Head head) {
    return head.first << 32 - LAYER_SLOT_BITS | (head.has_tail ? HEAD_HAS_TAIL : 0) | head.count;
}

Head unpack_head(uint bits) {
    return Head(bits >> 32 - LAYER_SLOT_BITS, bits & HEAD_COUNT_MASK, (bits & HEAD_HAS_TAIL) != 0);
}

Head load_head(uvec2 pixel) {
    return unpack_head(layer_heads[texel_index(pixel)]);
}

uint pack_pixel(uvec2 pixel) {
    return pixel.y << 16 | pixel.x;
}

uvec2 unpack_pixel(uint bits) {
    return uvec2(bits & 0xffff, bits >> 16);
}

// How much a surface counts in a tail: its optical depth, and for what covers nothing its alpha.
// A byte holds it, in even steps of its logarithm.
const float WEIGHT_STEPS_PER_STOP = 21.0, LEAST_WEIGHT_STOP = -9.0;

uint weight_code(uint material_flags, float alpha, float transmission) {
    float covers = (material_flags & MATERIAL_ADDS) != 0 ? 0.0 : alpha * (1.0 - transmission);
    float weight = (material_flags & MATERIAL_HOOKED_OPACITY) != 0 ? 0.5 : alpha - covers - log(max(1.0 - covers, 1e-3));
    return uint(clamp((log2(max(weight, 1e-6)) - LEAST_WEIGHT_STOP) * WEIGHT_STEPS_PER_STOP + 0.5, 0.0, 255.0));
}

// In fixed point, so that a sum does not depend on its order.
uint weight_of_code(uint code) {
    return uint(exp2(float(code) / WEIGHT_STEPS_PER_STOP + 4.0) + 0.5);
}

// A key's upper word has the weight's byte below 24 bits of depth, which span 2^-24 to 2^40 metres.
const uint NEAREST_DEPTH_BITS = 127 - 24 << 23;

uint64_t layer_key(float depth, uint weight, uint visible_index, uint triangle) {
    uint steps = min(max(floatBitsToUint(depth), NEAREST_DEPTH_BITS) - NEAREST_DEPTH_BITS + 16 >> 5, 0xfffff0);
    return join_words(uvec2(visible_index << TRIANGLE_BITS | triangle, ~steps << 8 | weight));
}

float layer_depth(uint64_t key) {
    return uintBitsToFloat((~unpack32(key).y >> 8 << 5) + NEAREST_DEPTH_BITS);
}

Visibility unpack_layer(uint64_t key) {
    uint low = unpack32(key).x;
    return Visibility(depth_key(layer_depth(key)), low >> TRIANGLE_BITS, low & (1u << TRIANGLE_BITS) - 1);
}

Visibility load_layer(uint slot) {
    return unpack_layer(layer_keys[slot]);
}

// Surfaces within so many metres lie in one plane, for all that snapping and rounding let raster tell.
float coplanar_metres(Pose pose, float depth) {
    return 0.01 * divisor_at(pose, depth) / pose.focal_px.y + 1e-5 * depth;
}

// With those in its tail.
uint surface_count(Head head) {
    return head.has_tail ? head.count - 1 + unpack32(layer_keys[head.first + head.count]).x : head.count;
}

#ifdef STAGE_COMPUTE
// In a dispatch over all slots: this thread's, or NO_SLOT if that holds no surface.
uint own_slot() {
    uint slot = unfolded_group() * LIST_GROUP_SIZE + gl_LocalInvocationIndex;
    if (slot >= layer_counts.slots.count || layer_pixels[slot] == NO_PIXEL) slot = NO_SLOT;
    return slot;
}

// In a dispatch over the pixels that have slots: this thread's, packed, or NO_PIXEL.
uint own_covered_pixel() {
    uint index = unfolded_group() * LIST_GROUP_SIZE + gl_LocalInvocationIndex, pixel = NO_PIXEL;
    if (index < layer_counts.pixels.count) pixel = covered_pixels[index];
    return pixel;
}
#endif

#endif
