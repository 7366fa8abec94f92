// Colours that tell things apart.

vec3 hue(float turns) {
    return clamp(abs(fract(turns + vec3(0, 2, 1) / 3.0) * 6.0 - 3.0) - 1.0, 0.0, 1.0);
}

// Neighbouring ids get colours that are far apart.
vec3 id_color(uint id) {
    vec3 spread = vec3((id * uvec3(2654435769u, 3242174889u, 2447445414u)) >> 8) / float(1 << 24);
    vec3 color = mix(vec3(1), hue(spread.x + 0.58), 0.55 + 0.35 * spread.y) * (1.0 - 0.4 * spread.z);
    return color * color;
}
