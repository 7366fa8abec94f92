// A plain sky: a gradient from the horizon to the zenith, above an even ground.
#ifndef LIGHTING_SKY
#define LIGHTING_SKY

#include "scene/scene.glsl"

const vec3 SKY_ZENITH = vec3(0.16, 0.29, 0.58);
const vec3 SKY_HORIZON = vec3(0.56, 0.63, 0.71);
const vec3 SKY_GROUND = vec3(0.19, 0.18, 0.17);

// The radiance from a direction, blurred over a lobe: 0 is sharp, and 1 a cosine lobe.
vec3 sky_radiance(vec3 direction, float blur) {
    float low = 1.0 - max(direction.y, 0.0);
    // A cosine lobe sees about a quarter of the horizon's colour, and more when it tilts.
    float haze = mix(low * low * low, 0.15 + 0.25 * low, blur);
    float above = clamp(0.5 + 0.5 * direction.y / max(blur, 0.04), 0.0, 1.0);
    return mix(SKY_GROUND, mix(SKY_ZENITH, SKY_HORIZON, haze), above) * globals.sky_intensity;
}

#endif
