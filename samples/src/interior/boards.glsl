// Waxed oak boards that run along Z, each with its own shade and gloss.
void surface(Fragment f, inout Surface s) {
    float row = floor(f.position.x / 0.14);
    vec2 place = vec2(f.position.x / 0.14, f.position.z / 1.3 + row * 0.37);
    uvec2 board = uvec2(ivec2(floor(place)));
    uint seed = board.x * 3242174889u ^ board.y * 2447445414u;
    vec4 chance = unpackUnorm4x8((seed ^ seed >> 15) * 2654435769u);
    vec2 from_edge = (0.5 - abs(fract(place) - 0.5)) * vec2(0.14, 1.3);
    float blur = pixel_width(f), joint = (1.0 - smoothstep(0.0, 0.002 + blur, min(from_edge.x, from_edge.y))) * 0.002 / (0.002 + 0.3 * blur);
    float grain = solid_noise(f.position * vec3(1, 1, 0.06) + chance.z * 9.0, 0.02, blur).w;

    s.base_color = vec3(0.5, 0.31, 0.15) * (0.75 + 0.35 * chance.x + 0.15 * grain) * (1.0 - 0.8 * joint);
    s.roughness = 0.24 + 0.05 * chance.y;
}
