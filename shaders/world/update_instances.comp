#version 460
// Writes the instances that changed, and keeps what they were for occlusion and motion vectors.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Updates { InstanceUpdate updates[]; };
layout(std430) readonly buffer Moves { InstanceMove moves[]; };
layout(std430) buffer Transforms { InstanceTransform transforms[]; };
layout(std430) buffer Instances { InstanceInfo instances[]; };
layout(std430) writeonly buffer PreviousTransforms { InstanceTransform previous_transforms[]; };
layout(std430) writeonly buffer PreviousInstances { InstanceInfo previous_instances[]; };
layout(push_constant) uniform Constants { uint update_count, move_count, frame_index; };

InstanceUpdate update_of(InstanceMove move) {
    InstanceInfo info = instances[move.slot];
    info.sphere = move.sphere;
    info.changed_frame = frame_index;
    return InstanceUpdate(move.transform, info, move.slot, 0, uint[](0, 0));
}

// No slot has more than one update or move, so threads never meet.
void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= update_count + move_count) return;
    InstanceUpdate update = index < update_count ? updates[index] : update_of(moves[index - update_count]);
    uint slot = update.slot;
    previous_transforms[slot] = update.is_new != 0 ? update.transform : transforms[slot];
    transforms[slot] = update.transform;
    previous_instances[slot] = update.is_new != 0 ? update.info : instances[slot];
    instances[slot] = update.info;
}
