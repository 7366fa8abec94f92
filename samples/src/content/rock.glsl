
// A rock on the ground. Its instance data is the ground's height, the rock's radius and its tint.
void surface(Fragment f, inout Surface s) {
    stone(f, f.instance_data.z, s);
    // Near the ground it is damp, and sees less of the sky.
    float clear = smoothstep(-0.15, 0.45, (f.position.y - f.instance_data.x) / f.instance_data.y);
    s.base_color *= mix(vec3(0.5, 0.46, 0.38), vec3(1), clear);
    s.occlusion *= mix(0.35, 1.0, clear);
    add_haze(f, s);
}
