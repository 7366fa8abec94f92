#version 460
// What a white surface would show of indirect light, or what a smooth one mirrors.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/gbuffer/gbuffer.glsl"
#include "view/indirect/gathered.glsl"
#include "view/lights/sky.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D values;
layout(push_constant) uniform Constants { uint shows_reflections; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    uint key = load_depth_key(pixel);
    vec3 value = vec3(0);
    if (key != 0) {
        SurfacePoint s = load_point(pixel);
        vec4 light;
        float share = 1.0, fit;
        vec3 sky = vec3(0);
        if (shows_reflections != 0) {
            share = traced_reflection(pixel, key_depth(key), s.face_normal, s.roughness, light);
            if (globals.sky_intensity > 0.0) sky = sky_reflection(reflect(ray_direction(views[0].pose, vec2(pixel) + 0.5), s.normal), s.roughness);
        } else {
            light = gathered_at(indirect.diffuse, pixel, key_depth(key), s.face_normal, fit);
            if (globals.sky_intensity > 0.0) sky = sky_irradiance(s.normal) / PI;
        }
        value = (light.rgb + sky * light.a) * share;
    }
    imageStore(values, ivec2(pixel), vec4(min(value, HALF_MAX), 1));
}
