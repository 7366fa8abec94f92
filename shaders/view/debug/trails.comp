#version 460
// The view `snow`: the trail map at each pixel's X and Z.
#include "core/prelude.glsl"
#include "world/materials/hook_api.glsl"
#include "raster/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D values;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    uint key = load_depth_key(pixel);
    vec3 value = vec3(0);
    if (key != 0) {
        Pose pose = views[0].pose;
        vec3 from_cell = pose.offset + from_eye(pose, vec2(pixel) + 0.5, key_depth(key));
        TrailQuad quad = trail_quad(trail_place(pose.cell.xz, from_cell.xz));
        float rim = max(snow_shape_at(quad).x, 0.0) * trail_map.max_offset / max(trail_map.rim_height, 1e-6);
        value = vec3(trail_in(quad).pressed, rim, quad.entries.x != 0 ? 0.125 : 0.03125);
    }
    imageStore(values, ivec2(pixel), vec4(value, 1));
}
