#version 460
// Adds each ray of the air to the mean of its probe.
#include "core/prelude.glsl"
#include "view/indirect/air.glsl"
#include "view/indirect/arrivals.glsl"

layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;

layout(rgba16f) writeonly uniform image3D next_light;
layout(rgba16f) writeonly uniform image3D next_openings;

// A probe has one ray for a whole sphere, so it averages more frames than others, and lets its
// neighbours' light seep in from so many probes away.
const float PATIENCE = 2.0, SEEPAGE = 0.06;

// Where the last frame had a probe's centre.
vec3 earlier_place(uvec3 probe) {
    Pose now = views[0].pose, before = views[0].previous_pose;
    vec2 size = vec2(views[0].region.size);
    vec3 position = from_eye(now, (vec2(probe.xy) + 0.5) / vec2(indirect.air_size.xy) * size, air_depth(float(probe.z) + 0.5));
    vec4 was = project(before, mat3(before.view_from_world) * (position + vec3(now.cell - before.cell) + (now.offset - before.offset)));
    return air_place(was.xy / max(was.w, 1e-6) / size, was.z);
}

void add_ray(uint index, inout vec4 light, inout vec4 openings) {
    RayHit hit = load_hit(index);
    vec4 found = vec4(0, 0, 0, 1);
    if (hit.distance < FAR_AWAY) {
        vec3 guess = light.rgb / globals.exposure + (globals.sky_intensity > 0.0 ? sky_mean_radiance() * light.a : vec3(0));
        found = vec4(min(diffuse_arrival(hit, 1.0, guess) * globals.exposure, HALF_MAX), 0);
    }
    float most = min(pace.overall, indirect.most_frames) / float(indirect.air_turns);
    float count = min(openings.w + 1.0, PATIENCE * clamp(most, 1.0, 32.0));
    light = mix(light, found, 1.0 / count);
    openings = vec4(mix(openings.xyz, load_ray(index).direction * found.a, 1.0 / count), count);
}

void main() {
    uvec3 probe = gl_GlobalInvocationID, size = indirect.air_size;
    if (any(greaterThanEqual(probe, size))) return;
    vec3 place = earlier_place(probe), aside = vec3(SEEPAGE, (indirect.age & 1) != 0 ? SEEPAGE : -SEEPAGE, 0) / vec3(size);
    vec4 light = 0.5 * (textureLod(air_light, place + aside, 0.0) + textureLod(air_light, place - aside, 0.0));
    vec4 openings = 0.5 * (textureLod(air_openings, place + aside, 0.0) + textureLod(air_openings, place - aside, 0.0));
    light.rgb *= indirect.exposure_change;

    if (has_turn(probe)) add_ray(indirect.first_air + (probe.z * size.y + probe.y) * size.x + probe.x, light, openings);
    imageStore(next_light, ivec3(probe), min(light, HALF_MAX));
    imageStore(next_openings, ivec3(probe), openings);
}
