#version 460
// Lights each pixel of the camera, and paints the sky behind the rest.
#include "common/prelude.glsl"
#include "materials/gbuffer.glsl"
#include "lighting/light.glsl"
#include "visibility/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Gbuffer { uvec4 gbuffer[]; };
layout(rgba16f) writeonly uniform image2D radiance;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = views[0].region.size;
    if (any(greaterThanEqual(pixel, size))) return;
    vec3 ray = ray_direction(views[0].pose, vec2(pixel) + 0.5), value;
    if (load_depth_key(pixel) == 0) {
        value = sky_radiance(ray, 0.0);
    } else {
        value = light_surface(unpack_point(gbuffer[pixel.y * size.x + pixel.x]), -ray);
    }
    imageStore(radiance, ivec2(pixel), vec4(min(value * globals.exposure, HALF_MAX), 1));
}
