#ifndef CORE_RADIANCE
#define CORE_RADIANCE

// One value that is NaN or negative would stay in TAA's history and spread in bloom.
vec3 sanitized(vec3 color) {
    return clamp(mix(color, vec3(0), isnan(color)), 0.0, HALF_MAX);
}

#endif
