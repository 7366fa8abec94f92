#version 460
// The small levels of bloom's pyramid, down and up again, in one workgroup. As passes, each would be
// a dispatch and a barrier for less work than fills a device.
#include "core/prelude.glsl"
#include "view/post/bloom.glsl"
#include "core/radiance.glsl"

layout(local_size_x = 256) in;

// The level before the first.
uniform sampler2D source;
// All levels, one after another, as four halves for each texel.
layout(std430) coherent buffer Levels { uvec2 texels[]; };
// The first level, once the others are in it.
layout(rgba16f) writeonly uniform image2D level;
layout(push_constant) uniform Constants { BloomTipConstants constants; };

ivec2 size_of(uint index) {
    return ivec2((constants.size + (1u << index) - 1) >> index);
}

int start_of(uint index) {
    int start = 0;
    for (uint finer = 0; finer < index; finer++) start += size_of(finer).x * size_of(finer).y;
    return start;
}

vec3 load(int index) {
    return vec3(unpackHalf2x16(texels[index].x), unpackHalf2x16(texels[index].y).x);
}

// The level that is read; `source` if its start is negative.
int source_start;
ivec2 source_size;

vec3 source_row(int y, ivec2 columns, float share) {
    return mix(load(source_start + y * source_size.x + columns.x), load(source_start + y * source_size.x + columns.y), share);
}

vec3 source_at(vec2 place) {
    if (source_start < 0) return textureLod(source, place * constants.source_texel, 0.0).rgb;
    vec2 share = fract(place - 0.5);
    ivec4 around = clamp(ivec2(floor(place - 0.5)).xxyy + ivec4(0, 1, 0, 1), ivec4(0), source_size.xxyy - 1);
    return mix(source_row(around.z, around.xy, share.x), source_row(around.w, around.xy, share.x), share.y);
}

// Writes a level from its finer neighbour or, keeping `own_share` of it, from its coarser one.
void write_level(uint index, bool is_up, float own_share, bool is_final) {
    uint from = is_up ? index + 1 : max(index, 1) - 1;
    source_start = is_up || index > 0 ? start_of(from) : -1;
    source_size = size_of(from);
    ivec2 size = size_of(index);
    for (int i = int(gl_LocalInvocationIndex), start = start_of(index); i < size.x * size.y; i += int(gl_WorkGroupSize.x)) {
        ivec2 texel = ivec2(i % size.x, i / size.x);
        vec3 color = sanitized(is_up ? mix(from_coarser(texel), load(start + i), own_share) : from_finer(texel));
        texels[start + i] = uvec2(packHalf2x16(color.rg), packHalf2x16(vec2(color.b, 0)));
        if (is_final) imageStore(level, texel, vec4(color, 1));
    }
}

void main() {
    uint last = constants.level_count - 1;
    float weight = 1.0;
    for (uint step = 0; step <= 2 * last; step++) {
        bool is_up = step > last;
        if (is_up) weight = 1.0 + BLOOM_FALLOFF * weight;
        write_level(is_up ? 2 * last - step : step, is_up, 1.0 / weight, step == 2 * last);
        memoryBarrierBuffer();
        barrier();
    }
}
