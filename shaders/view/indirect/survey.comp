#version 460
// Sums the probes' trends over each region of the picture, and the cache's balance over an even share of
// its slots. A workgroup is a region.
#include "core/prelude.glsl"
#include "view/indirect/frame.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Trends { vec4 trends[]; };
layout(std430) readonly buffer Sources { BounceSource sources[]; };
layout(std430) readonly buffer Bounces { Bounced bounces[]; };
// The first column is the trend, and the second the luma that cells found from sources, fed back, and held.
layout(std430) writeonly buffer Surveys { mat2x4 surveys[]; };

shared mat2x4 sums[LIST_GROUP_SIZE];

void main() {
    ProbeGrid grid = indirect.diffuse;
    uvec2 region = uvec2(gl_WorkGroupID.x % REGION_SIDE, gl_WorkGroupID.x / REGION_SIDE);
    uvec2 first = (region * grid.size + REGION_SIDE - 1) / REGION_SIDE, size = ((region + 1) * grid.size + REGION_SIDE - 1) / REGION_SIDE - first;
    mat2x4 sum = mat2x4(0);
    for (uint i = gl_LocalInvocationIndex; i < size.x * size.y; i += LIST_GROUP_SIZE) {
        sum[0] += trends[probe_index(grid, ivec2(first + uvec2(i % size.x, i / size.x)))];
    }
    for (uint slot = gl_GlobalInvocationID.x; has_gi() && slot < indirect.slot_count; slot += REGION_COUNT * LIST_GROUP_SIZE) {
        if (sources[slot].stamp == frame_stamp() && bounces[slot].held >= 0.0) {
            sum[1].xyz += vec3(luma(bounces[slot].direct), luma(bounces[slot].fed_back), bounces[slot].held * bounces[slot].weight);
        }
    }
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        for (uint i = 1; i < LIST_GROUP_SIZE; i++) sum += sums[i];
        surveys[gl_WorkGroupID.x] = sum;
    }
}
