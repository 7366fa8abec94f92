#version 460
// Lights each pixel of a view, paints the sky behind the rest, and puts the fog in front.
#if defined(WITH_LOBES) || defined(WITH_FILTER)
// That halves these variants.
#define WITH_ANY_LIGHT
#endif
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "raster/visible.glsl"
#include "view/gbuffer/gbuffer.glsl"
#ifdef WITH_LOBES
#include "view/gbuffer/lobe_planes.glsl"
#endif
#include "view/lighting/occlusion.glsl"
#include "view/lighting/point.glsl"
#ifdef WITH_FOG
#include "view/fog/apply.glsl"
#endif
#include "view/post/develop.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

#ifdef WRITE_DISPLAY
layout(rgba8) writeonly uniform image2D result;
#else
layout(rgba16f) writeonly uniform image2D result;
#endif
layout(push_constant) uniform Constants { uint agx; };

vec3 backdrop(vec3 ray) {
    vec3 from_sun = ray + globals.now.sun_direction;
    bool in_disc = dot(from_sun, from_sun) < lighting.drawn_sun_size2 && ray.y > 0.0;
    return sky_radiance(ray) + (in_disc ? globals.sun_illuminance / (PI * lighting.drawn_sun_size2) : vec3(0));
}

uint receiver_flags(Receiver r) {
    return instances[visible_item(load_visibility(r.pixel).visible_index).instance].material_and_flags;
}

float receiver_openness(Receiver r) {
#ifdef WITH_OCCLUSION
    return max(openness_at(ivec2(r.pixel), r.depth, r.face_normal), 0.02);
#else
    return 1.0;
#endif
}

#ifdef WITH_RAYS
vec4 receiver_gathered(Receiver r) {
    float fit;
    return gathered_at(indirect.diffuse, r.pixel, r.depth, r.face_normal, fit);
}
#endif

vec3 light_surface(uvec2 pixel, float depth) {
    SurfacePoint s = load_point(pixel);
    Lobes lobes = plain_lobes(s);
#ifdef WITH_LOBES
    if (s.has_lobes) lobes = load_lobes(pixel);
#endif
    Brdf b = brdf_of(s, lobes, -ray_direction(views[0].pose, vec2(pixel) + 0.5));
    Receiver r = Receiver(from_eye(views[0].pose, vec2(pixel) + 0.5, depth), s.face_normal, s.simplification, depth, pixel);
    return light_point(s, b, r);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    vec3 value = vec3(0);
    uint key = load_depth_key(pixel);
    if (key != 0) {
        value = light_surface(pixel, key_depth(key));
    } else if (globals.sky_intensity > 0.0) {
        value = backdrop(ray_direction(views[0].pose, vec2(pixel) + 0.5));
    }
    value = min(value * globals.exposure, HALF_MAX);
#ifdef WITH_FOG
    value = behind_fog(value, pixel, key_depth(key));
#endif
#ifdef WRITE_DISPLAY
    value = develop(value, ivec2(pixel), agx);
#endif
    imageStore(result, ivec2(pixel), vec4(value, 1));
}
