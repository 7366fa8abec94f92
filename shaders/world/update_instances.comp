#version 460
// Writes the instances that changed, and keeps what they were for occlusion and motion vectors.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Updates { InstanceUpdate updates[]; };
layout(std430) buffer Transforms { InstanceTransform transforms[]; };
layout(std430) buffer Instances { InstanceInfo instances[]; };
layout(std430) writeonly buffer PreviousTransforms { InstanceTransform previous_transforms[]; };
layout(std430) writeonly buffer PreviousInstances { InstanceInfo previous_instances[]; };
layout(push_constant) uniform Constants { uint update_count; };

void main() {
    if (gl_GlobalInvocationID.x >= update_count) return;
    InstanceUpdate update = updates[gl_GlobalInvocationID.x];
    uint slot = update.slot;
    previous_transforms[slot] = update.is_new != 0 ? update.transform : transforms[slot];
    transforms[slot] = update.transform;
    previous_instances[slot] = update.is_new != 0 ? update.info : instances[slot];
    instances[slot] = update.info;
}
