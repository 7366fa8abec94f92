#version 460
// Gives clusters in the pool another scene's materials. A workgroup takes a run of one page's headers.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

// The first header, then the run's length above its material. Runs never overlap.
layout(std430) readonly buffer Runs { uvec2 runs[]; };
layout(std430) buffer Clusters { Cluster clusters[]; };
layout(push_constant) uniform Constants { uint run_count; };

void main() {
    if (unfolded_group() >= run_count) return;
    uvec2 run = runs[unfolded_group()];
    for (uint i = gl_LocalInvocationIndex; i < run.y >> 16; i += LIST_GROUP_SIZE) {
        clusters[run.x + i].material = clusters[run.x + i].material & ~MATERIAL_MASK | run.y & MATERIAL_MASK;
    }
}
