#version 460
// One step of bloom's pyramid: down to half the size or, with UPSAMPLE, up to twice the size and
// blended with the level that was made on the way down.
#include "core/prelude.glsl"
#include "view/post/bloom.glsl"
#include "core/radiance.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

uniform sampler2D source;
layout(rgba16f) uniform image2D level;
layout(push_constant) uniform Constants { BloomConstants constants; };

vec3 source_at(vec2 place) {
    return textureLod(source, place * constants.source_texel, 0.0).rgb;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, ivec2(constants.size)))) return;
#ifdef UPSAMPLE
    vec3 color = mix(from_coarser(texel), imageLoad(level, texel).rgb, constants.own_share);
#else
    vec3 color = from_finer(texel);
#endif
    imageStore(level, texel, vec4(sanitized(color), 1));
}
