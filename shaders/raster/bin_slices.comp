#version 460
// Turns the counts of a bucket's depth slices into their starts in the binned list. A workgroup takes
// a bucket, and a thread a run of slices.
#include "core/prelude.glsl"
#include "raster/bins.glsl"

layout(std430) buffer Slices { uint slices[]; };

const uint RUN = DEPTH_SLICES / LIST_GROUP_SIZE;

shared uint run_totals[LIST_GROUP_SIZE];

void main() {
    uint bucket = gl_WorkGroupID.x, thread = gl_LocalInvocationIndex;
    uint first = bucket * DEPTH_SLICES + thread * RUN, counts[RUN], total = 0;
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        counts[i] = slices[first + i];
        total += counts[i];
    }
    run_totals[thread] = total;
    // Its barrier serves these totals too.
    sum_bucket_runs();
    uint start = bucket_start(bucket);
    for (uint earlier = 0; earlier < thread; earlier++) start += run_totals[earlier];
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        slices[first + i] = start;
        start += counts[i];
    }
    if (thread == 0) publish_bucket(bucket);
}
