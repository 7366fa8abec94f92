// From exposed radiance to a display's linear values, both with the primaries of sRGB.
#ifndef VIEW_POST_TONE_MAP
#define VIEW_POST_TONE_MAP

// Khronos PBR Neutral: base colours come through unchanged, and highlights bleach toward white.
vec3 tone_map_neutral(vec3 color) {
    const float FRESNEL = 0.04, KNEE = 0.8 - FRESNEL, BLEACH = 0.15;
    float darkest = min(min(color.r, min(color.g, color.b)), 2.0 * FRESNEL);
    color -= darkest - darkest * darkest / (4.0 * FRESNEL);
    float peak = max(max(color.r, max(color.g, color.b)), KNEE);
    float compressed = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(compressed), color * (compressed / peak), 1.0 / (BLEACH * (peak - compressed) + 1.0));
}

// Sobotka's AgX: each of three primaries, drawn in toward white, goes through an S-curve over the 16.5
// stops around middle grey.
vec3 tone_map_agx(vec3 color) {
    const mat3 INSET = mat3(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143);
    const float STOPS_BELOW = 10.0, STOPS_ABOVE = 6.5, SLOPE = 2.0 / (STOPS_BELOW + STOPS_ABOVE);
    vec3 stops = clamp(log2(max(INSET * color, 1e-10) / 0.18), -STOPS_BELOW, STOPS_ABOVE);
    // The toe and the shoulder are `x / (1 + |x|^p)^(1/p)`, scaled to end at 0 and at 1.
    bvec3 bright = greaterThan(stops, vec3(0));
    vec3 power = mix(vec3(3.0), vec3(3.25), bright), scale = mix(vec3(0.51228), vec3(0.54146), bright);
    vec3 line = SLOPE * stops;
    vec3 encoded = 0.5 + line * pow(1.0 + pow(abs(line) / scale + 1e-10, power), -1.0 / power);
    return pow(max(inverse(INSET) * encoded, 1e-10), vec3(2.2));
}

#endif
