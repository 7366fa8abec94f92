
// How far a point is from burning away. The front sweeps down and back up.
float remaining(Fragment f) {
    float front = 0.45 + 1.9 * sin(-6.2831853 * f.time / params.period);
    float ragged = 0.45 * solid_noise(f.local_position, 0.22, 0.0).w + 0.12 * solid_noise(f.local_position, 0.06, 0.0).w;
    return front - dot(f.local_position, vec3(0.7, 0.8, 0)) + ragged;
}

float opacity_mask(Fragment f) {
    return 0.5 + remaining(f);
}

void surface(Fragment f, inout Surface s) {
    float cooled = clamp(remaining(f) / params.edge_width, 0.0, 1.0);
    s.emissive = sample_curve(params.embers, cooled).rgb;
    s.base_color *= cooled * (f.front_facing ? 1.0 : 0.2);
}
