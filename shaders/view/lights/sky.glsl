// The sky's light, whether it comes from the atmosphere or from an image. Directions are unit
// vectors in the world, and results include the sky's intensity. `Lights::read` declares the
// resources, apart from `globals`.
#ifndef VIEW_LIGHTS_SKY
#define VIEW_LIGHTS_SKY

#include "view/lights/frame.glsl"
#include "world/sky/panorama.glsl"

layout(std140) uniform SkyHarmonics { SkyLight sky_harmonics; };
uniform sampler2D sky_image;
uniform sampler2D sky_reflections;

vec3 panorama_from_world(vec3 d) {
    vec2 turn = lighting.sky_turn;
    return vec3(turn.x * d.x - turn.y * d.z, d.y, turn.y * d.x + turn.x * d.z);
}

// The radiance from a direction, without the sun's disc.
vec3 sky_radiance(vec3 direction) {
    vec2 uv = panorama_uv(panorama_from_world(direction));
    return max(textureLod(sky_image, uv, lighting.backdrop_level).rgb, 0.0) * globals.sky_intensity;
}

// The mean radiance over all directions.
vec3 sky_mean_radiance() {
    return sky_harmonics.coefficients[0].rgb * (globals.sky_intensity / PI);
}

// The lux on a surface that faces `normal` and has nothing in its way.
vec3 sky_irradiance(vec3 normal) {
    float basis[SKY_HARMONICS] = harmonics_of(panorama_from_world(normal));
    vec3 sum = vec3(0);
    [[unroll]] for (uint i = 0; i < SKY_HARMONICS; i++) sum += sky_harmonics.coefficients[i].rgb * basis[i];
    return max(sum, 0.0) * globals.sky_intensity;
}

// The mean radiance over the specular lobe of a roughness.
vec3 sky_reflection(vec3 direction, float roughness) {
    vec2 uv = panorama_uv(panorama_from_world(direction));
    vec3 stored = textureLod(sky_reflections, uv, lighting.last_reflection_level * level_share(roughness)).rgb;
    return stored * (sky_harmonics.reflection_unit * globals.sky_intensity);
}

#endif
