#version 460
// Paints the Earth's clear sky as a panorama with the sun toward -Z. Lengths are in kilometres.
//
// Light that scatters once is marched along each ray. The rest follows Hillaire (2020): the second
// order is taken as the same in all directions, and the higher ones as its geometric series.
#include "core/prelude.glsl"
#include "world/sky/panorama.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) writeonly uniform image2D panorama;
layout(push_constant) uniform Constants { float sine_of_sun; };

const float PLANET = 6360.0, TOP = PLANET + 80.0, EYE = PLANET + 0.2;
// Where the light that scatters more than once is worked out for the whole column of air.
const float MID_AIR = PLANET + 5.0;
const vec3 RAYLEIGH = vec3(6.6, 12.3, 29.4) * 1e-3;
const float RAYLEIGH_HEIGHT = 8.0;
const float MIE = 8e-3, MIE_EXTINCTION = MIE / 0.9, MIE_HEIGHT = 1.2, MIE_ANISOTROPY = 0.76;
const vec3 OZONE = vec3(1.7, 1.4, 0.06) * 1e-3;
const vec2 OZONE_LAYER = PLANET + vec2(15, 35);
const vec3 GROUND_ALBEDO = vec3(0.28, 0.27, 0.25);

// The ground is lit as by the default sun. The air is lit more strongly, because on a display a sky
// in its true ratio to sunlit paint looks like dusk. In space, sunlight is yellower than sRGB's white.
const float GROUND_LUX = 3.0;
const vec3 AIR_LUX = 10.0 * vec3(1.0, 0.9, 0.82);

// How far a ray from `radius` at this cosine from the zenith goes until it leaves a sphere.
float exit_distance(float radius, float cosine, float sphere) {
    float half_chord2 = (sphere - radius) * (sphere + radius) + radius * radius * cosine * cosine;
    return half_chord2 > 0.0 ? max(sqrt(half_chord2) - radius * cosine, 0.0) : 0.0;
}

// The length of sea-level air that equals a ray to space through an exponential layer (Chapman).
float column(float radius, float cosine, float scale_height) {
    float level = sqrt(0.5 * PI * radius / scale_height);
    float rising = exp((PLANET - radius) / scale_height) * level / ((level - 1.0) * abs(cosine) + 1.0);
    if (cosine >= 0.0) return scale_height * rising;
    // Through the planet this grows without bound, which makes its shadow.
    float lowest = radius * sqrt(max(1.0 - cosine * cosine, 0.0));
    return scale_height * (2.0 * level * exp(min((PLANET - lowest) / scale_height, 30.0)) - rising);
}

vec3 sun_transmittance(vec3 position, vec3 to_sun) {
    float radius = length(position), cosine = dot(position, to_sun) / radius;
    float ozone = exit_distance(radius, cosine, OZONE_LAYER.y) - exit_distance(radius, cosine, OZONE_LAYER.x);
    return exp(-RAYLEIGH * column(radius, cosine, RAYLEIGH_HEIGHT) - MIE_EXTINCTION * column(radius, cosine, MIE_HEIGHT)
               - OZONE * ozone);
}

// What a ray gathers, before the phase functions.
struct Path {
    // Sunlight that molecules and that aerosols scatter.
    vec3 rayleigh;
    vec3 mie;
    // The share of an even radiance that is scattered.
    vec3 ambient;
    vec3 transmittance;
};

Path march(float radius, vec3 direction, float reach, vec3 to_sun, int steps) {
    Path path = Path(vec3(0), vec3(0), vec3(0), vec3(1));
    for (int i = 0; i < steps; i++) {
        // Steps grow, since the air is densest nearby.
        vec2 ends = vec2(i, i + 1) / float(steps);
        ends *= ends * reach;
        vec3 position = vec3(0, radius, 0) + direction * (0.5 * (ends.x + ends.y));
        float height = max(length(position) - PLANET, 0.0), haze = exp(-height / MIE_HEIGHT);
        vec3 rayleigh = RAYLEIGH * exp(-height / RAYLEIGH_HEIGHT);
        bool in_ozone = PLANET + height > OZONE_LAYER.x && PLANET + height < OZONE_LAYER.y;
        vec3 extinction = rayleigh + MIE_EXTINCTION * haze + OZONE * float(in_ozone);
        vec3 through = exp(-extinction * (ends.y - ends.x));
        vec3 weight = path.transmittance * (1.0 - through) / extinction;
        vec3 sunlit = weight * sun_transmittance(position, to_sun);
        path.rayleigh += sunlit * rayleigh;
        path.mie += sunlit * (MIE * haze);
        path.ambient += weight * (rayleigh + MIE * haze);
        path.transmittance *= through;
    }
    return path;
}

vec3 sunlit_ground(vec3 to_sun) {
    return GROUND_ALBEDO / PI * max(to_sun.y, 0.0) * sun_transmittance(vec3(0, PLANET, 0), to_sun);
}

const uint THREADS = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
shared vec3 second_order[THREADS], rescattered[THREADS];

// The mean radiance within the air, for a sun of 1 lux. Each thread looks one way.
vec3 ambient_radiance(vec3 to_sun) {
    uint thread = gl_LocalInvocationIndex;
    float up = 1.0 - (2.0 * float(thread) + 1.0) / float(THREADS), around = 2.39996 * float(thread);
    vec3 direction = vec3(vec2(cos(around), sin(around)) * sqrt(1.0 - up * up), up).xzy;
    float beyond_ground = exit_distance(MID_AIR, up, PLANET);
    float reach = beyond_ground > 0.0 ? -2.0 * MID_AIR * up - beyond_ground : exit_distance(MID_AIR, up, TOP);
    Path path = march(MID_AIR, direction, reach, to_sun, 8);
    second_order[thread] = (path.rayleigh + path.mie) / (4.0 * PI);
    if (beyond_ground > 0.0) second_order[thread] += path.transmittance * sunlit_ground(to_sun);
    rescattered[thread] = path.ambient;
    barrier();
    vec3 radiance = vec3(0), share = vec3(0);
    for (uint i = 0; i < THREADS; i++) {
        radiance += second_order[i];
        share += rescattered[i];
    }
    return radiance / (float(THREADS) - share);
}

// A thread paints a texel of the upper half, and the one of the ground that mirrors it.
void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(panorama);
    vec3 to_sun = vec3(0, sine_of_sun, -sqrt(max(1.0 - sine_of_sun * sine_of_sun, 0.0)));
    vec3 ambient = ambient_radiance(to_sun);

    vec3 direction = panorama_direction((vec2(texel) + 0.5) / vec2(size));
    Path path = march(EYE, direction, exit_distance(EYE, direction.y, TOP), to_sun, 16);
    float cosine = dot(direction, to_sun), g = MIE_ANISOTROPY;
    float rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    float mie_phase = rayleigh_phase * 2.0 * (1.0 - g * g) / ((2.0 + g * g) * pow(1.0 + g * g - 2.0 * g * cosine, 1.5));
    vec3 sky = AIR_LUX * (path.rayleigh * rayleigh_phase + path.mie * mie_phase + path.ambient * ambient);

    vec3 ground = GROUND_LUX * sunlit_ground(to_sun) + GROUND_ALBEDO * AIR_LUX * ambient;
    float haze = exp(-20.0 * direction.y);
    imageStore(panorama, texel, vec4(sky, 1));
    imageStore(panorama, ivec2(texel.x, size.y - 1 - texel.y), vec4(mix(ground, sky, haze), 1));
}
