// Snow on whatever faces up, and lamplight behind some of the windows.

void surface(Fragment f, inout Surface s) {
    vec4 drift = solid_noise(f.position, 0.35, 0.5 * pixel_width(f));
    float lying = smoothstep(0.0, 0.2, f.normal.y + 0.16 * drift.w - mix(1.25, 0.42, params.cover));
    s.base_color = mix(s.base_color, vec3(0.86, 0.88, 0.92), lying);
    s.roughness = mix(s.roughness, 0.75, lying);
    s.normal = normalize(mix(s.normal, bump(mix(f.normal, vec3(0, 1, 0), 0.3), 0.12 * drift.xyz), lying));

    // Each window is an instance of its own.
    float room = fract(0.618034 * float(f.instance_id % 4096));
    if (room < 0.5) s.emissive += s.base_color * params.glow * (0.3 + 1.4 * room);
}
