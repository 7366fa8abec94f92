
// Waves that run from the pole to the free end. `uv` is 0 at the top of the pole.
vec3 flutter(vec2 uv, float time) {
    float phase = time * params.speed, wind = min(scene_params.wind, 1.5);
    float wave = sin(11.0 * uv.x - 3.5 * uv.y - phase) + 0.35 * sin(23.0 * uv.x + 5.0 * uv.y - 1.7 * phase);
    float sag = uv.x * uv.x * (0.4 - 0.22 * wind) + 0.04 * uv.x * cos(9.0 * uv.x - phase);
    return vec3(-0.12 * uv.x, -sag, 0.17 * wind * uv.x * (2.0 - uv.x) * wave);
}

vec3 world_position_offset(Vertex v) {
    return flutter(v.uv[0], v.time);
}

void surface(Fragment f, inout Surface s) {
    // An offset moves no normal, so the cloth's comes from the slope of the waves.
    const float STEP = 0.002;
    vec2 uv = f.uv[0];
    vec3 here = flutter(uv, f.time);
    vec3 right = vec3(2.1 * STEP, 0, 0) + flutter(uv + vec2(STEP, 0), f.time) - here;
    vec3 up = vec3(0, 1.3 * STEP, 0) + flutter(uv - vec2(0, STEP), f.time) - here;
    s.normal = normalize(cross(right, up)) * (f.front_facing ? 1.0 : -1.0);

    // The emblem: three ridges of drifted snow.
    float ridge = uv.y + 0.11 * abs(fract(uv.x * 3.0) - 0.65) * (fract(uv.x * 3.0) < 0.65 ? -1.0 : -1.857);
    float stripe = abs(fract(ridge * 5.0 + 0.2) - 0.5) + step(0.3, abs(ridge - 0.46));
    float soft = 5.0 * (abs(f.uv_dx[0].y) + abs(f.uv_dy[0].y));
    float weave = solid_noise(f.local_position, 0.015, pixel_width(f)).w;
    s.base_color = mix(params.emblem, params.field, smoothstep(0.2 - soft, 0.2 + soft, stripe)) * (1.0 + 0.08 * weave);
    s.roughness = 0.85;
}
