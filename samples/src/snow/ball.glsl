// Gores in two colours, which show the ball rolling.
void surface(Fragment f, inout Surface s) {
    vec3 at = normalize(f.local_position);
    float is_white = max(smoothstep(-0.02, 0.02, sin(4.0 * atan(at.z, at.x + 1e-6))), smoothstep(0.955, 0.96, abs(at.y)));
    s.base_color = mix(s.base_color, vec3(0.85, 0.8, 0.68), is_white);
}
