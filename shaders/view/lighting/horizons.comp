#version 460
// Ambient occlusion from the horizons in the depth buffer (GTAO: Jimenez and others, 2016). The 16
// texels of each 4x4 block look in different directions, and `smooth_occlusion.comp` averages them.
#include "core/prelude.glsl"
#include "view/gbuffer/gbuffer.glsl"
#include "view/lighting/occlusion.glsl"
#include "raster/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Constants { float radius; };

// Two slices, because a quarter turn leads from each half of one to the next.
const int SLICES = 2, STEPS = 4;
// As a share of the picture's height. Farther samples would miss the cache.
const float MAX_REACH = 0.2;
// The sine of the angle above a surface within which a sample is taken for the surface itself.
const float SAME_SURFACE = 0.06;

// The cosine-weighted area from the direction of the eye to a horizon, in half a slice. The normal is
// given toward the eye and toward that half.
float open_area(vec2 normal, float cosine) {
    float sine2 = max(1.0 - cosine * cosine, 0.0);
    return 0.5 * (normal.x * sine2 + normal.y * (acos(clamp(cosine, -1.0, 1.0)) - sqrt(sine2) * cosine));
}

float openness(ivec2 pixel, float depth, vec3 normal, vec2 noise) {
    vec2 center = vec2(pixel) + 0.5, size = vec2(views[0].region.size);
    vec3 position = view_position(center, depth);
    vec3 to_eye = views[0].pose.perspective != 0 ? -normalize(position) : vec3(0, 0, -1);
    float reach_px = min(radius * views[0].pose.focal_px.y / divisor_at(views[0].pose, depth), MAX_REACH * size.y);
    if (reach_px < 1.0) return 1.0;

    // The open area, and what it would be with nothing in the way.
    vec2 areas = vec2(1e-6);
    vec2 direction = vec2(cos(noise.x * PI / float(SLICES)), sin(noise.x * PI / float(SLICES)));
    for (int side = 0; side < 2 * SLICES; side++) {
        direction = vec2(-direction.y, direction.x);
        vec3 across = normalize(vec3(direction, 0) - to_eye * dot(direction, to_eye.xy));
        vec2 in_slice = vec2(max(dot(normal, to_eye), 1e-3), dot(normal, across));
        float lowest = -in_slice.y * inversesqrt(dot(in_slice, in_slice)), horizon = lowest;
        [[unroll]] for (int i = 0; i < STEPS; i++) {
            float along = (float(i) + noise.y) / float(STEPS);
            vec2 place = floor(center + direction * mix(1.0, reach_px, along * along)) + 0.5;
            vec2 inside = clamp(place, vec2(0.5), size - 0.5);
            float sample_depth = min(key_depth(load_depth_key(uvec2(ivec2(inside)))), 1e15);
            vec3 offset = view_position(inside, sample_depth) - position;
            float distance2 = dot(offset, offset) + 1e-20, inverse = inversesqrt(distance2);
            float near = clamp(1.5 - 1.5 * distance2 / (radius * radius), 0.0, 1.0);
            bool counts = place == inside && dot(normal, offset) * inverse > SAME_SURFACE;
            horizon = max(horizon, mix(lowest, dot(offset, to_eye) * inverse, counts ? near : 0.0));
        }
        areas += vec2(open_area(in_slice, horizon), open_area(in_slice, lowest));
    }
    return areas.x / areas.y;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), pixel = 2 * texel;
    if (any(greaterThanEqual(texel, occlusion_size()))) return;
    uint key = load_depth_key(pixel), bits = pack_occlusion(0.0, 1.0);
    if (key != 0) {
        vec3 face_normal = load_point(uvec2(pixel)).face_normal;
        ivec2 place = texel & 3;
        vec2 ranks = vec2(((place.x + place.y) & 3) * 4 + place.x, ((place.y + 2 * place.x) & 3) * 4 + (place.x ^ 1));
        vec2 noise = fract((ranks + 0.5) / 16.0 + vec2(0.7548777, 0.5698403) * float(globals.noise_index & 255));
        vec3 normal = mat3(views[0].pose.view_from_world) * face_normal;
        bits = pack_occlusion(key_depth(key), openness(pixel, key_depth(key), normal, noise));
    }
    result[texel.y * occlusion_size().x + texel.x] = bits;
}
