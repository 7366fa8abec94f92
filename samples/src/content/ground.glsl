
// Gravelly soil with moss, and bare rock where it is steep. The vertex colour's red is openness.
void surface(Fragment f, inout Surface s) {
    float blur = 1.5 * pixel_width(f);
    vec4 region = solid_noise(f.position, 37.0, blur);
    vec4 patches = solid_noise(f.position.yzx, 2.9, blur);
    vec4 clumps = solid_noise(f.position.zxy, 0.33, blur);
    vec4 gravel = solid_noise(f.position, 0.06, blur);
    vec4 grit = solid_noise(f.position.yzx, 0.017, blur);

    float growth = 0.45 * region.w + 0.6 * patches.w + 0.35 * clumps.w + 0.2 * gravel.x + 0.1 * grit.w;
    float moss = smoothstep(-0.2, 0.2, growth + 2.0 * params.moss - 1.0);
    float stones = smoothstep(0.45, 0.65, gravel.w + 0.2 * clumps.x);
    vec3 soil = mix(params.soil, vec3(0.3, 0.28, 0.25), stones) * (1.0 + 0.14 * clumps.y + 0.3 * grit.w);
    vec3 green = params.moss_color * (1.0 + vec3(0.45, 0.2, 0.1) * (patches.x + clumps.z) + 0.4 * grit.w);
    float cliff = 1.0 - smoothstep(0.86, 0.93, f.normal.y + 0.04 * region.x + 0.03 * patches.w);

    s.base_color = mix(mix(soil, green, moss), vec3(0.21, 0.2, 0.19), cliff) * (0.3 + 0.7 * f.color.r);
    vec3 slope = 0.14 * clumps.yzx + (0.12 + 0.5 * stones) * (1.0 - moss) * gravel.xyz + 0.22 * grit.zxy;
    s.normal = bump(s.normal, slope + cliff * 0.3 * (region.xyz + patches.zxy));
    s.roughness = 1.0;
    s.metallic = 0.0;
    s.occlusion = f.color.r;
    add_haze(f, s);
}
