#version 460
// Turns each material's pixel count into the start of its range in the pixel list. A range starts
// on a whole workgroup, so a workgroup shades one material, and the materials of a program lie
// together, so a program takes one dispatch. One workgroup.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Materials { MaterialInfo materials[]; };
layout(std430) buffer Ranges { PixelRange ranges[]; };
layout(std430) coherent buffer Batches { ShadeBatch batches[]; };
layout(push_constant) uniform Constants { uvec2 material_and_program_count; };

shared uint allocated_groups;

void main() {
    uvec2 counts = material_and_program_count;
    if (gl_LocalInvocationIndex == 0) allocated_groups = 0;
    for (uint i = gl_LocalInvocationIndex; i < counts.x; i += LIST_GROUP_SIZE) {
        uint groups = divide_up(ranges[i].end, SHADE_GROUP_SIZE);
        if (groups > 0) ranges[i].first_group = atomicAdd(batches[materials[i].program].groups, groups);
    }
    memoryBarrierBuffer();
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < counts.y; i += LIST_GROUP_SIZE) {
        batches[i].first_group = atomicAdd(allocated_groups, batches[i].groups);
        batches[i].command = uvec3(fold_groups(batches[i].groups), 1);
    }
    memoryBarrierBuffer();
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < counts.x; i += LIST_GROUP_SIZE) {
        if (ranges[i].end == 0) continue;
        ranges[i].end = (batches[materials[i].program].first_group + ranges[i].first_group) * SHADE_GROUP_SIZE;
    }
}
