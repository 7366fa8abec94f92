#version 460
// A workgroup seeds one tile from one cluster, and a thread takes a triangle at a time.
#include "core/prelude.glsl"
#include "world/distance_field/triangles.glsl"

layout(local_size_x = RASTER_GROUP_SIZE) in;

void main() {
    for (uint position = gl_WorkGroupID.x; position < min(work.count, items.length()); position += gl_NumWorkGroups.x) {
        seed_cluster(items[position], gl_LocalInvocationIndex, RASTER_GROUP_SIZE);
    }
}
