// Polished flagstones, each with its own shade, gloss and slight tilt.
void surface(Fragment f, inout Surface s) {
    vec2 place = f.position.xz / 0.75;
    uvec2 tile = uvec2(ivec2(floor(place)));
    uint seed = tile.x * 3242174889u ^ tile.y * 2447445414u;
    vec4 chance = unpackUnorm4x8((seed ^ seed >> 15) * 2654435769u);
    vec2 from_center = abs(fract(place) - 0.5);
    // Far away the joints are thinner than a pixel, and would only flicker.
    float nearness = 1.0 - smoothstep(8.0, 25.0, distance(f.position, frame.camera_position));
    float joint = smoothstep(0.48, 0.492, max(from_center.x, from_center.y)) * nearness;

    s.base_color = mix(vec3(0.3, 0.29, 0.27) * (0.75 + 0.5 * chance.x), vec3(0.07), joint);
    s.roughness = mix(0.42 + 0.2 * chance.y, 1.0, joint);
    s.metallic = 0.0;
    s.normal += vec3(chance.z - 0.5, 0, chance.w - 0.5) * 0.02;
}
