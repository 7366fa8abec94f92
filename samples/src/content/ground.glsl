
// Gravelly soil with moss. The vertex colour's red is openness.
vec3 floor_color(Fragment f, float blur, vec4 region, inout vec3 slope) {
    vec4 patches = solid_noise(f.position.yzx, 2.9, blur);
    vec4 clumps = solid_noise(f.position.zxy, 0.33, blur);
    vec4 gravel = solid_noise(f.position, 0.06, blur);
    vec4 grit = solid_noise(f.position.yzx, 0.017, blur);

    float growth = 0.45 * region.w + 0.6 * patches.w + 0.35 * clumps.w + 0.2 * gravel.x + 0.1 * grit.w;
    float moss = smoothstep(-0.25, 0.25, growth + 2.0 * params.moss - 1.0);
    float stones = smoothstep(0.45, 0.65, gravel.w + 0.2 * clumps.x);
    vec3 soil = mix(params.soil, vec3(0.3, 0.28, 0.25), stones) * (1.0 + 0.14 * clumps.y + 0.3 * grit.w);
    vec3 green = params.moss_color * (1.0 + vec3(0.45, 0.2, 0.1) * (patches.x + clumps.z) + 0.4 * grit.w);
    slope += 0.14 * clumps.yzx + (0.12 + 0.5 * stones) * (1.0 - moss) * gravel.xyz + 0.22 * grit.zxy;
    return mix(soil, green, moss);
}

// Higher up the floor gives way to crags, and those to snow where it can lie.
void surface(Fragment f, inout Surface s) {
    float blur = 1.5 * pixel_width(f);
    vec4 region = solid_noise(f.position, 37.0, blur);
    vec3 slope = vec3(0);
    vec3 color = floor_color(f, blur, region, slope);

    if (f.position.y > 8.0) {
        vec4 gullies = solid_noise(f.position.zyx * vec3(1, 0.45, 1), 90.0, blur);
        vec4 crags = solid_noise(f.position.yzx, 11.0, blur);
        float height = f.position.y + 35.0 * gullies.w + 16.0 * region.w + 8.0 * crags.w;
        float bare = smoothstep(20.0, 130.0, height + 250.0 * (1.0 - f.normal.y)) * smoothstep(8.0, 40.0, f.position.y);
        slope += bare * (0.4 * gullies.zyx + 0.3 * region.xyz + 0.22 * crags.zxy);
        float snow = smoothstep(0.0, 25.0, height - 230.0 + 520.0 * (bump(f.normal, slope).y - 0.8));
        color = mix(mix(color, vec3(0.13, 0.12, 0.115) * (1.0 + 0.3 * crags.w), bare), vec3(0.8), snow * bare);
        slope *= 1.0 - 0.5 * snow;
    }
    s.base_color = color * (0.55 + 0.45 * f.color.r);
    s.normal = bump(s.normal, slope);
    s.roughness = 1.0;
    s.metallic = 0.0;
    s.occlusion = f.color.r;
    add_haze(f, s);
}
