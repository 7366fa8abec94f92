// The opaque picture at half its size, a quarter and so on, in one buffer. Level 0 is the first of those.
#include "raster/layers.glsl"
#include "view/gbuffer/point.glsl"

layout(std430) readonly buffer Blur { BlurState blur; };
layout(std430) buffer Blurred { uint64_t blurred[]; };

// A sum of texels. Its other members are multiplied by `weight`.
struct Blend {
    // With the coverage in alpha.
    vec4 color;
    // One over the depth.
    float nearness;
    // Small for what may stand in front of the glass, so that it counts only where nothing else does.
    float weight;
};

const Blend NO_BLEND = Blend(vec4(0), 0.0, 0.0);

void add(inout Blend sum, Blend part, float share) {
    sum = Blend(sum.color + part.color * share, sum.nearness + part.nearness * share, sum.weight + part.weight * share);
}

ivec2 level_size(uint level) {
    return ivec2((views[0].region.size - 1 >> level + 1) + 1);
}

uint blurred_index(uint level, ivec2 texel) {
    ivec2 size = level_size(level);
    texel = clamp(texel, ivec2(0), size - 1);
    return blur.commands[level].w + uint(texel.y * size.x + texel.x);
}

// A weight's byte counts sixteenths of a stop down from 1.
Blend load_blend(uint level, ivec2 texel) {
    uvec2 bits = unpack32(blurred[blurred_index(level, texel)]);
    float weight = exp2(float(int(bits.y >> 24)) / -16.0);
    return Blend(vec4(unpack_hdr(bits.x), float(int(bits.y >> 16 & 0xff)) / 255.0) * weight, unpackHalf2x16(bits.y).x * weight, weight);
}

void store_blend(uint level, ivec2 texel, Blend sum) {
    uint bytes = pack_bytes(clamp(vec4(0, 0, sum.color.a / sum.weight * 255.0, -16.0 * log2(sum.weight)), 0.0, 255.0));
    uint nearness = packHalf2x16(vec2(min(sum.nearness / sum.weight, HALF_MAX), 0));
    blurred[blurred_index(level, texel)] = join_words(uvec2(pack_hdr(sum.color.rgb / sum.weight), bytes | nearness));
}
