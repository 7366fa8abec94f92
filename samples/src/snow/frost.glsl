// Snow that lies in patches on whatever faces up.
void surface(Fragment f, inout Surface s) {
    vec3 waves = sin(f.local_position * 3.1 + 1.7 * sin(f.local_position.yzx * 2.3));
    float lies = smoothstep(0.25, 0.6, abs(f.normal.y) + 0.22 * (waves.x + waves.y + waves.z) - 0.1);
    s.base_color = mix(s.base_color, vec3(0.85, 0.88, 0.92), lies);
}
