#version 460
// The camera's depth in metres, row by row.
#include "common/prelude.glsl"
#include "visibility/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) writeonly buffer Depth { float depth[]; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = views[0].region.size;
    if (all(lessThan(pixel, size))) depth[pixel.y * size.x + pixel.x] = key_depth(load_depth_key(pixel));
}
