#version 460
// Accumulates light and transmittance front to back, so that a pixel need not march. A texel holds
// them at the far side of its slice.
#include "core/prelude.glsl"
#include "view/fog/grid.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

uniform sampler3D lit;
layout(rgba16f) writeonly uniform image3D integrated;

void main() {
    uvec2 column = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(column, fog.size.xy))) return;
    float near = 0.0, stretch = length(column_ray(column).along);
    vec4 sum = vec4(0, 0, 0, 1);
    for (uint slice = 0; slice < imageSize(integrated).z; slice++) {
        float far = slice_depth(float(slice + 1)), metres = (far - near) * stretch;
        near = far;
        vec4 source = texelFetch(lit, ivec3(column, slice), 0);
        // The slice dims its own light too, which keeps energy however dense it is.
        float depth = source.a * metres, passing = exp(-depth);
        float escaping = depth < 0.01 ? 1.0 - 0.5 * depth : (1.0 - passing) / depth;
        sum = vec4(sum.rgb + source.rgb * (metres * escaping * sum.a), sum.a * passing);
        imageStore(integrated, ivec3(column, slice), min(sum, HALF_MAX));
    }
}
