#version 460
// Fills a volume's shadow grid with its extinction. The grid covers the whole box, so that fog
// outside the picture still casts its shadow.
#include "core/prelude.glsl"
#include "view/fog/medium.glsl"

layout(local_size_x = 8, local_size_y = 1, local_size_z = 8) in;

layout(r16f) writeonly uniform image3D densities;
#include "core/jobs.glsl"

void main() {
    uvec3 node;
    if (!find_job(volume, node) || any(greaterThanEqual(node, volumes[volume].nodes))) return;
    begin_volume();
    float extinction = medium_at(node_position(volume, node), volumes[volume].node_spacing, 0.5).extinction;
    imageStore(densities, ivec3(node) + ivec3(0, 0, volumes[volume].first_node_z), vec4(extinction));
}
