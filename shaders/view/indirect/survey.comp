#version 460
// Sums the probes' trends over each region of the picture. A workgroup is a region.
#include "core/prelude.glsl"
#include "view/indirect/frame.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Trends { vec4 trends[]; };
layout(std430) writeonly buffer RegionTrends { vec4 region_trends[]; };

shared vec4 sums[LIST_GROUP_SIZE];

void main() {
    ProbeGrid grid = indirect.diffuse;
    uvec2 region = uvec2(gl_WorkGroupID.x % REGION_SIDE, gl_WorkGroupID.x / REGION_SIDE);
    uvec2 first = (region * grid.size + REGION_SIDE - 1) / REGION_SIDE, size = ((region + 1) * grid.size + REGION_SIDE - 1) / REGION_SIDE - first;
    vec4 sum = vec4(0);
    for (uint i = gl_LocalInvocationIndex; i < size.x * size.y; i += LIST_GROUP_SIZE) {
        sum += trends[probe_index(grid, ivec2(first + uvec2(i % size.x, i / size.x)))];
    }
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        for (uint i = 1; i < LIST_GROUP_SIZE; i++) sum += sums[i];
        region_trends[gl_WorkGroupID.x] = sum;
    }
}
