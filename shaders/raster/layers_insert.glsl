// What a camera does with a pixel of a transparent surface. No thread waits for another, and the result
// does not depend on their order.
#define LAYERS_WRITABLE
#include "raster/layers.glsl"

// Beyond this a tail's weight stops growing. It leaves room for all threads that may be adding to it.
const uint FULL_TAIL_WEIGHT = 1u << 27;

// A surface that lies on an opaque one shows in front of it.
bool may_show(Draw draw, uvec2 texel, float depth) {
    return depth_key(max(depth - coplanar_metres(draw.pose, depth), 0.0)) >= load_depth_key(texel);
}

// The depth is not final yet, so this counts at least the surfaces that the last round will keep.
void foresee_clear(uvec2 texel) {
    atomicAdd(layer_heads[texel_index(texel)], 1);
}

// Ten bits, of which the greatest wins. A surface's chance of that is its share of the tail's weight.
uint draw_lot(uvec2 texel, uint depth_bits, uint weight) {
    uint hash = (pack_pixel(texel) * 2654435769u ^ depth_bits) * 2246822519u + pattern_index() * 3266489917u;
    hash = (hash ^ hash >> 15) * 2246822519u;
    hash = (hash ^ hash >> 13) * 3266489917u;
    float wait = -log((float(hash >> 9) + 0.5) / float(1 << 23)) / float(weight);
    return uint(clamp(-log2(max(wait, 1e-12)) * 32.0, 1.0, 1023.0));
}

void add_to_tail(uint slot, uvec2 texel, uint64_t key) {
    uvec2 words = unpack32(key);
    uint weight = weight_of_code(words.y & 0xff);
    atomicMax(layer_keys[slot], join_words(uvec2(words.x, draw_lot(texel, words.y, weight) << 22 | words.y >> 10)));
    bool is_full = unpack32(atomicAdd(layer_keys[slot + 1], 1ul)).y >= FULL_TAIL_WEIGHT;
    if (!is_full) atomicAdd(layer_keys[slot + 1], uint64_t(weight) << 32);
}

// A pixel of the last round that no opaque surface hides.
void keep_clear(Draw draw, Fragment f, Opacity opacity, uint triangle, uvec2 pixel, uvec2 texel, float depth) {
    uint flags = materials[draw.material].flags, bits = layer_heads[texel_index(texel)];
    if (bits == HEAD_NO_ROOM) {
        float clarity = (flags & (MATERIAL_ADDS | MATERIAL_HOOKED_OPACITY)) != 0 ? 1.0 : opacity.transmission;
        if (opacity.alpha * (1.0 - 0.8 * clarity) > dither(texel, alpha_layer(draw))) {
            keep_nearest(texel, depth_key(depth), draw.visible_index, triangle);
        }
    } else {
        // Each slot keeps the nearer of two, and hands the other on.
        Head head = unpack_head(bits);
        uint64_t key = layer_key(depth, weight_code(flags, opacity.alpha, opacity.transmission), draw.visible_index, triangle);
        for (uint i = 0; i < head.count && key != 0; i++) key = min(key, atomicMax(layer_keys[head.first + i], key));
        if (key != 0 && head.has_tail) add_to_tail(head.first + head.count, texel, key);
    }
}
