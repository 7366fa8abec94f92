#version 460
// Writes each composited pixel into the picture. A layer that leads takes the opaque surface's place in
// the visibility buffer and among the motion vectors.
#include "core/prelude.glsl"
#define TARGET_WRITABLE
#include "view/transparency/lit_layer.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(rgba16f) writeonly uniform image2D radiance;
layout(rgba16f) writeonly uniform image2D coverage;
layout(std430) writeonly buffer Motion { uint motion[]; };
layout(std430) writeonly buffer Veils { uint veils[]; };
layout(push_constant) uniform Constants { CompositeConstants constants; };

void main() {
    uint bits = own_covered_pixel();
    if (bits == NO_PIXEL) return;
    uvec2 pixel = unpack_pixel(bits);
    Head head = load_head(pixel);
    if (head.count == 0) return;
    Composite composite = load_composite(head.first);
    uint index = pixel.y * views[0].region.size.x + pixel.x;
    imageStore(radiance, ivec2(pixel), composite.color);
    if (constants.has_coverage != 0) imageStore(coverage, ivec2(pixel), vec4(composite.color.a, composite.glow, composite.color.a, 1));
    if (constants.has_veils != 0) veils[index] = composite.veil;
    if (composite.leader < head.count) {
        Visibility leader = load_layer(head.first + composite.leader);
        keep_nearest(pixel, leader.depth_key, leader.visible_index, leader.triangle);
        if (constants.has_motion != 0) motion[index] = layer_motion[head.first + composite.leader];
    }
}
