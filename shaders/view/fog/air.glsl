// The height fog, and how any medium scatters.
#include "view/fog/grid.glsl"
#include "view/lights/sky.glsl"

// The height fog's mean extinction along a line between two heights above the eye.
float mean_air_extinction(float first, float second) {
    float densest = -fog.air_falloff * (fog.eye_height + min(first, second)), drop = fog.air_falloff * abs(first - second);
    return fog.air_extinction * exp(min(densest, 30.0)) * (drop < 0.01 ? 1.0 - 0.5 * drop : (1.0 - exp(-drop)) / drop);
}

const float EVEN_PHASE = 1.0 / (4.0 * PI);

// Henyey and Greenstein's. The cosine is 1 for light that goes straight on.
float phase(float anisotropy, float cosine) {
    float spread = inversesqrt(1.0 + anisotropy * (anisotropy - 2.0 * cosine));
    return EVEN_PHASE * (1.0 - anisotropy * anisotropy) * spread * spread * spread;
}

// The open sky under the phase function. That scales the sky's first harmonic by the anisotropy,
// where a cosine lobe scales it by two thirds.
vec3 scattered_sky(float anisotropy, vec3 ray) {
    vec3 mean = sky_mean_radiance();
    if (anisotropy == 0.0) return mean;
    return max(mix(mean, sky_irradiance(ray * sign(anisotropy)) / PI, 1.5 * abs(anisotropy)), 0.0);
}

// What the height fog scatters along a ray where nothing shades it, for each unit of scattering.
vec3 open_daylight(vec3 ray) {
    vec3 light = globals.sun_illuminance * phase(fog.air_anisotropy, -dot(globals.now.sun_direction, ray));
    if (globals.sky_intensity > 0.0) light += scattered_sky(fog.air_anisotropy, ray);
    return light;
}
