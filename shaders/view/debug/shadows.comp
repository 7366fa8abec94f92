#version 460
// The views `shadow` and `shadow-pages`, both of the sun.
#include "core/prelude.glsl"
#include "view/gbuffer/gbuffer.glsl"
#include "shadows/sample.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D values;
layout(push_constant) uniform Constants { uint shows_pages; };

// A hue for the level, a shade for the page, and white mixed in where it has a layer of moving casters.
vec3 page_color(Receiver receiver) {
    if (shadow_maps[SUN_MAP].faces == 0) return vec3(0);
    LevelPoint at = level_point(sun_point(receiver.from_eye, shadow_footprint(receiver.depth)), shadow_state.coarsening);
    ivec2 texel = texel_near(at, false, vec2(0)), page = texel >> DEPTH_PAGE_BITS;
    uint pages = pages_at(at, texel);
    vec3 hue = 0.5 + 0.48 * cos(6.2831853 * (0.38 * float(at.level) + vec3(0, 1, 2) / 3.0));
    float shade = 1.0 - 0.2 * float((page.x & 1) + 2 * (page.y & 1));
    return pages == 0 ? vec3(0) : mix(hue * hue, vec3(1), pages > 0xffff ? 0.5 : 0.0) * shade;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy, size = views[0].region.size;
    if (any(greaterThanEqual(pixel, size))) return;
    vec3 value = vec3(shows_pages == 0);
    uint key = load_depth_key(pixel);
    if (key != 0) {
        float depth = key_depth(key);
        SurfacePoint point = load_point(pixel);
        vec3 normal = point.face_normal;
        Receiver receiver = Receiver(from_eye(views[0].pose, vec2(pixel) + 0.5, depth), normal, point.simplification, depth, pixel);
        vec3 lit = dot(normal, globals.now.sun_direction) < 0.0 ? sun_visibility(receiver) : vec3(0);
        value = shows_pages == 0 ? lit : page_color(receiver) * (0.4 + 0.6 * lit);
    }
    imageStore(values, ivec2(pixel), vec4(value, 1));
}
