#version 460
// The nearest surface in one pixel of the camera.
#include "core/prelude.glsl"
#include "raster/surfaces.glsl"
#include "raster/visible.glsl"

layout(local_size_x = 1) in;

layout(std430) writeonly buffer Result { PickResult result; };
layout(push_constant) uniform Constants { uvec2 pixel; };

void main() {
    Visibility visibility = surface_at(drawn_pixel(pixel), 0);
    result = PickResult(0, NO_MATERIAL, key_depth(visibility.depth_key));
    if (visibility.depth_key == 0) return;
    result.instance_id = instances[visible_item(visibility.visible_index).instance].id;
    result.material = visible_material(visibility.visible_index);
}
