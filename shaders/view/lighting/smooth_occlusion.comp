#version 460
// Averages ambient occlusion over the 4x4 texels around each, as far as they are on its surface.
#include "core/prelude.glsl"
#include "view/gbuffer/gbuffer.glsl"
#include "view/lighting/occlusion.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) writeonly buffer Result { uint result[]; };

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), pixel = 2 * texel;
    if (any(greaterThanEqual(texel, occlusion_size()))) return;
    int index = texel.y * occlusion_size().x + texel.x;
    uint bits = occlusion[index];
    float depth = occlusion_depth(bits);
    if (depth > 0.0) {
        vec4 plane = surface_plane(pixel, depth, load_point(uvec2(pixel)).face_normal);
        vec2 sum = vec2(0);
        for (int y = -1; y <= 2; y++) {
            [[unroll]] for (int x = -1; x <= 2; x++) sum += weighed_openness(texel + ivec2(x, y), plane);
        }
        bits = pack_occlusion(depth, sum.x / sum.y);
    }
    result[index] = bits;
}
