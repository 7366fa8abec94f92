#version 460
// Marks every froxel as empty. The media themselves are never cleared.
#include "common/prelude.glsl"
#include "fog/grid.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) writeonly buffer Masks { uvec2 masks[]; };

void main() {
    uvec3 id = gl_GlobalInvocationID;
    if (all(lessThan(id.xy, fog.size.xy))) masks[mask_index(id.xy, id.z)] = uvec2(0);
}
