
// UVs are in metres. The texture holds the bars' slope in red and green, and their shape in alpha.
vec4 lattice(Fragment f) {
    // Coarser levels would average the bars away, so the gradients are kept small.
    float cells = params.cells_per_metre;
    return sample_texture(textures.lattice, f.uv[0] * cells, f.uv_dx[0] * 0.25 * cells, f.uv_dy[0] * 0.25 * cells);
}

float opacity_mask(Fragment f) {
    bool on_rail = abs(f.local_position.y - 0.95) > 0.9;
    return on_rail ? 1.0 : lattice(f).a;
}

void surface(Fragment f, inout Surface s) {
    vec2 slope = lattice(f).rg * 2.0 - 1.0;
    float rust = smoothstep(0.0, 0.7, solid_noise(f.position, 0.3, pixel_width(f)).w);
    s.normal = normalize(s.normal + vec3(slope.x, -slope.y, 0));
    s.base_color = mix(vec3(0.03), vec3(0.16, 0.055, 0.02), rust);
    s.roughness = mix(0.45, 0.9, rust);
}
