// The hooks of snow whose material has none. Its base colour is that of fresh snow.

// The slope of noise that has a random height at each whole point.
vec2 noise_slope(vec2 at) {
    vec2 first = floor(at), part = at - first;
    vec4 x = mod(first.x + vec4(0, 1, 0, 1), 256.0), z = mod(first.y + vec4(0, 0, 1, 1), 256.0);
    vec4 seeds = fract(x * 0.1031 + z * 0.1973 + x * z * 0.00731);
    vec4 h = fract(seeds * (seeds + 33.33) * 47.7);
    vec2 eased = part * part * (3.0 - 2.0 * part);
    return 6.0 * part * (1.0 - part) * vec2(mix(h.y - h.x, h.w - h.z, eased.y), mix(h.z - h.x, h.w - h.y, eased.x));
}

void surface(Fragment f, inout Surface s) {
    // Bumps that are smaller than a pixel fade out.
    float pixel = length(f.uv_dx[0]) + length(f.uv_dy[0]), fresh = 1.0 - smoothstep(0.0, 0.3, snow.pressed);
    vec2 bumps = noise_slope(f.uv[0] * vec2(0.75, 1.5)) * (0.06 * fresh * clamp(1.5 - 1.5 * pixel, 0.0, 1.0))
               + noise_slope(f.uv[0] * 24.0) * ((0.05 + 0.25 * snow.rim) * clamp(1.5 - 24.0 * pixel, 0.0, 1.0));
    s.normal -= vec3(bumps.x, 0, bumps.y);

    float bare = 1.0 - smoothstep(0.004, 0.03, snow.depth);
    s.base_color = mix(mix(s.base_color, params.packed_color, snow.pressed), params.ground_color, bare);
    s.roughness = mix(s.roughness * (1.0 - 0.25 * snow.pressed), 0.9, bare);
}
