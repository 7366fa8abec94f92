// One dispatch over several boxes of threads, as the render crate's `jobs.rs` makes it. Include this
// after the workgroup's size.
#include "core/dispatch.glsl"

// Each one's workgroups in xyz, and its number in w. They follow each other in one folded row.
layout(push_constant) uniform Jobs { uvec4 jobs[JOBS_PER_DISPATCH]; };

// Gives this workgroup's job, and this thread's place in it. False for a surplus workgroup.
bool find_job(out uint number, out uvec3 thread) {
    uint group = unfolded_group(), index = 0;
    uvec4 job = jobs[0];
    while (group >= job.x * job.y * job.z && ++index < JOBS_PER_DISPATCH) {
        group -= job.x * job.y * job.z;
        job = jobs[index];
    }
    uvec2 size = max(job.xy, 1);
    number = job.w;
    thread = uvec3(group % size.x, group / size.x % size.y, group / (size.x * size.y)) * gl_WorkGroupSize + gl_LocalInvocationID;
    return index < JOBS_PER_DISPATCH;
}
