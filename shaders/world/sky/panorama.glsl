// Equirectangular images: +Y is at the top, -Z in the middle, and +X to the right of that.
#ifndef WORLD_SKY_PANORAMA
#define WORLD_SKY_PANORAMA

vec2 panorama_uv(vec3 direction) {
    float across = length(direction.xz);
    return vec2(atan(direction.x, across > 0.0 ? -direction.z : 1.0) / (2.0 * PI) + 0.5, atan(across, direction.y) / PI);
}

vec3 panorama_direction(vec2 uv) {
    float around = (uv.x - 0.5) * 2.0 * PI, down = uv.y * PI;
    return vec3(sin(down) * sin(around), cos(down), -sin(down) * cos(around));
}

// The real spherical harmonics up to the second band, without their constant factors.
float[SKY_HARMONICS] harmonics_of(vec3 d) {
    return float[](1.0, d.x, d.y, d.z, d.x * d.y, d.y * d.z, d.z * d.x, d.x * d.x - d.z * d.z, 3.0 * d.y * d.y - 1.0);
}

// The level of the reflections for a roughness is `last_level * level_share(roughness)`.
float level_share(float roughness) {
    return roughness * (2.0 - roughness);
}

float roughness_at(float level_share) {
    return 1.0 - sqrt(max(1.0 - level_share, 0.0));
}

#endif
