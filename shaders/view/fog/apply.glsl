// The fog in front of a pixel.
#include "view/fog/air.glsl"

uniform sampler3D integrated;

// Where the sky is taken to be, in metres.
const float SKY_DEPTH = 1e7;

// Light in RGB, and transmittance in alpha.
vec4 in_grid(vec2 pixel, float depth) {
    float slice = min(floor(depth_slice(depth)), float(fog.size.z - 1)), near = slice_depth(slice);
    float share = clamp((depth - near) / (slice_depth(slice + 1.0) - near), 0.0, 1.0);
    vec4 value = textureLod(integrated, vec3(pixel / fog.pixel_size, slice + share - 0.5) / vec3(fog.size), 0.0);
    return slice == 0.0 ? mix(vec4(0, 0, 0, 1), value, share) : value;
}

// The height fog alone, under the open sun and sky.
vec4 beyond_grid(vec2 pixel, float near, float far) {
    Ray ray = pixel_ray(pixel);
    float extinction = mean_air_extinction(ray.start.y + near * ray.along.y, ray.start.y + far * ray.along.y);
    float passing = exp(-extinction * (far - near) * length(ray.along));
    return vec4(open_daylight(normalize(ray.along)) * fog.air_albedo * (globals.exposure * (1.0 - passing)), passing);
}

// Exposed light and transmittance up to `depth`, which is infinite for the sky.
vec4 fog_in_front(uvec2 pixel, float depth) {
    depth = min(depth, SKY_DEPTH);
    // Dense fog on a floor shows the slices as stripes. Two lookups half a slice apart cancel them.
    float quarter = lookup_spread(depth);
    vec2 center = vec2(ivec2(pixel)) + 0.5 - fog.shift_px;
    vec4 in_front = 0.5 * (in_grid(center, depth - quarter) + in_grid(center, depth + quarter));
    float reach = slice_depth(float(fog.size.z));
    if (fog.air_extinction > 0.0 && depth > reach) {
        vec4 behind = beyond_grid(center, reach, depth);
        in_front = vec4(in_front.rgb + in_front.a * behind.rgb, in_front.a * behind.a);
    }
    return in_front;
}

// `radiance` is exposed, and comes from `depth`.
vec3 behind_fog(vec3 radiance, uvec2 pixel, float depth) {
    vec4 in_front = fog_in_front(pixel, depth);
    return min(radiance * in_front.a + in_front.rgb, HALF_MAX);
}
