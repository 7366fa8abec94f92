#version 460
// Puts Sastrugi's fog in front of the host's own surface.
#include "cube.glsl"

layout(binding = 0) uniform sampler3D fog;
layout(location = 0) flat in vec3 radiance;
layout(location = 1) in float view_depth;
layout(location = 0) out vec4 color;

void main() {
    float w = log2(view_depth * fog_depth_scale + 1.0) * fog_w_scale + fog_w_bias;
    vec4 scattering = textureLod(fog, vec3(gl_FragCoord.xy * fog_uv_per_pixel, w), 0.0);
    color = vec4(radiance * scattering.a + scattering.rgb, 1);
}
