// Water where the ground is level at 0, then sand, meadow, the forest's floor and rock.

void surface(Fragment f, inout Surface s) {
    float blur = pixel_width(f), height = f.position.y;
    if (height < 0.06) {
        vec4 ripple = solid_noise(f.position * vec3(0.5, 1, 1) + vec3(0.4, 0.3, 0.2) * f.time, 0.9, blur);
        s.base_color = mix(vec3(0.015, 0.09, 0.1), vec3(0.2, 0.26, 0.17), smoothstep(0.0, 0.06, height));
        s.roughness = 0.18;
        s.normal = bump(vec3(0, 1, 0), 0.035 * ripple.xyz);
        return;
    }
    vec4 broad = solid_noise(f.position, 19.0, blur), fine = solid_noise(f.position, 0.6, blur);
    vec3 color = vec3(0.13, 0.19, 0.035) * (1.0 + vec3(0.3, 0.15, 0.05) * broad.w);
    color = mix(color, vec3(0.06, 0.09, 0.025), smoothstep(5.0, 20.0, height));
    color = mix(vec3(0.5, 0.41, 0.26), color, smoothstep(0.6, 0.95, height + 0.1 * fine.w));
    float rock = smoothstep(170.0, 205.0, height + 14.0 * broad.w);
    s.base_color = mix(color, vec3(0.22, 0.21, 0.19), rock) * (1.0 + 0.12 * fine.w);
    s.roughness = 0.95;
    s.normal = bump(f.normal, 0.08 * fine.xyz + 0.2 * rock * broad.xyz);
}
