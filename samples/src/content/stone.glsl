
// Stone. The vertex colour holds openness in red and edge wear in green. `tint` runs from 0 to 1.
void stone(Fragment f, float tint, inout Surface s) {
    float blur = pixel_width(f);
    // The pattern sticks to the piece, and has the same size in metres on large and small ones.
    mat3 world_from_local = mat3(f.world_from_local);
    vec3 at = world_from_local * f.local_position + tint * 37.0;

    vec4 stains = solid_noise(at * vec3(1, 0.5, 1), 0.9, blur);
    vec4 mottle = solid_noise(at.yzx + stains.xyz * 0.04, 0.17, blur);
    vec4 pits = solid_noise(at.zxy, 0.043, blur);
    vec4 grain = solid_noise(at, 0.011, blur);

    vec3 color = mix(params.cool, params.warm, smoothstep(-0.3, 1.3, tint + 0.4 * stains.w + 0.2 * mottle.w));
    color *= 1.0 + 0.16 * stains.x + 0.16 * mottle.w + 0.16 * pits.w + 0.25 * grain.w;
    color *= (0.35 + 0.65 * f.color.r) * (1.0 + 0.35 * f.color.g);

    // Lichen grows in patches, more on top.
    float growth = 0.55 * stains.y + 0.5 * mottle.w + 0.28 * pits.w + 0.15 * grain.w + 0.4 * f.normal.y;
    float lichen = smoothstep(0.0, 0.14, growth - 1.7 + 2.0 * params.lichen) * f.color.r;
    vec3 lichen_color = mix(params.lichen_color, vec3(0.5, 0.27, 0.05), smoothstep(0.45, 0.6, stains.z));

    s.base_color = mix(color, lichen_color * (1.0 + 0.3 * grain.w), 0.8 * lichen);
    s.normal = bump(s.normal, params.bumps * (0.2 * mottle.zxy + 0.3 * pits.yzx + 0.3 * grain.xyz));
    s.roughness = mix(0.75 + 0.12 * grain.w, 1.0, lichen);
    s.metallic = 0.0;
    s.occlusion = f.color.r;
}
