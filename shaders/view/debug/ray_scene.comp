#version 460
// Traces a ray through each pixel, and shows the instance that it meets.
#include "core/prelude.glsl"
#include "raster/views.glsl"
#include "view/debug/colors.glsl"
#include "world/rays/trace.glsl"

layout(local_size_x = 8, local_size_y = LIST_GROUP_SIZE / 8) in;

layout(rgba16f) writeonly uniform image2D values;

float clear_share(uint material, uint flags) {
    return 0.0;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    Pose pose = views[0].pose;
    vec2 center = vec2(pixel) + 0.5;
    vec3 origin = vec3(pose.cell - ray_scene.origin) + pose.offset + from_eye(pose, center, pose.near), direction = ray_direction(pose, center);
    Landing landing = trace(origin, direction, FAR_AWAY, NO_FOOTING, RAY_SEES, false, pixel.y << 16 | pixel.x);
    vec3 color = vec3(0);
    if (landing.contact.leaf != NO_LEAF) color = id_color(instances[landing.slot].id) * (0.2 - 0.8 * dot(landing.normal, direction));
    imageStore(values, ivec2(pixel), vec4(color, 1));
}
