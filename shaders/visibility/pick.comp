#version 460
// What one pixel of the camera shows.
#include "common/prelude.glsl"
#include "visibility/target.glsl"
#include "visibility/visible.glsl"

layout(local_size_x = 1) in;

layout(std430) writeonly buffer Result { PickResult result; };
layout(push_constant) uniform Constants { uvec2 pixel; };

void main() {
    Visibility seen = load_visibility(pixel);
    result = PickResult(0, NO_MATERIAL, key_depth(seen.depth_key));
    if (seen.depth_key == 0) return;
    result.instance_id = instances[visible_item(seen.visible_index).instance].id;
    result.material = visible_material(seen.visible_index);
}
