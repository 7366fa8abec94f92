#version 460
// Puts the fog in front of each pixel.
#include "core/prelude.glsl"
#include "view/fog/air.glsl"
#include "raster/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

uniform sampler3D integrated;
layout(rgba16f) uniform image2D radiance;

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

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, views[0].region.size))) return;
    float depth = min(key_depth(load_depth_key(pixel)), SKY_DEPTH);
    // Dense fog on a floor shows the slices as stripes. Two lookups half a slice apart cancel them.
    float quarter = lookup_spread(depth);
    vec2 center = vec2(pixel) + 0.5;
    vec4 veil = 0.5 * (in_grid(center, depth - quarter) + in_grid(center, depth + quarter));
    float reach = slice_depth(float(fog.size.z));
    if (fog.air_extinction > 0.0 && depth > reach) {
        vec4 behind = beyond_grid(center, reach, depth);
        veil = vec4(veil.rgb + veil.a * behind.rgb, veil.a * behind.a);
    }
    vec3 behind = imageLoad(radiance, ivec2(pixel)).rgb;
    imageStore(radiance, ivec2(pixel), vec4(min(behind * veil.a + veil.rgb, HALF_MAX), 1));
}
