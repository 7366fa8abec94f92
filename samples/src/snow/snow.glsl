// Snow that the wind has combed into ridges, that is crumbly where it was pushed aside, packed where
// it was trodden, and thin enough in places to show the soil.

// A few crystals face the sun just so.
float glints(Fragment f, float blur) {
    float size = 0.004 * exp2(ceil(log2(max(blur / 0.004, 1.0))));
    uvec2 cell = floatBitsToUint(floor(f.position.xz / size));
    uint hash = (cell.x * 3242174889u ^ cell.y >> 7) * 2447445414u + cell.y * 2654435769u;
    hash = (hash ^ hash >> 15) * 2654435769u;
    vec3 to_eye = normalize(frame.camera_position - f.position);
    float phase = fract(float(int(hash >> 8 & 255)) / 256.0 + 3.0 * (to_eye.x + to_eye.y + to_eye.z));
    return float(hash >> 25 == 0) * smoothstep(0.6, 1.0, phase) * smoothstep(0.03, 0.008, blur);
}

void surface(Fragment f, inout Surface s) {
    float blur = pixel_width(f), fresh = 1.0 - smoothstep(0.02, 0.3, snow.pressed);
    vec3 combed = vec3(0.3 * f.position.x + 0.12 * f.position.z, 0, f.position.z - 0.35 * f.position.x);
    vec4 drifts = solid_noise(combed, 2.2, blur);
    vec4 ridges = solid_noise(combed + 0.2 * drifts.w, 0.3, 2.0 * blur);
    vec4 crumbs = solid_noise(f.position, 0.035, blur);
    vec2 slope = (0.05 * drifts.xz + 0.045 * smoothstep(-0.6, 0.8, drifts.w) * ridges.xz) * vec2(0.5, 1);
    float loose = 0.04 + 0.22 * min(snow.rim + 3.0 * snow.pressed * (1.0 - s.normal.y), 1.0) + 0.05 * snow.pressed;
    s.normal = bump(s.normal, vec3(slope.x, 0, slope.y) * (fresh * params.drifts) + crumbs.xyz * loose);

    float bare = 1.0 - smoothstep(0.006, 0.04, snow.depth + 0.012 * crumbs.w);
    s.base_color = mix(mix(params.fresh, params.trodden, snow.pressed), params.soil, bare);
    s.base_color = min(s.base_color * (1.0 + 1.5 * params.glitter * fresh * glints(f, blur)), 1.0);
    s.roughness = mix(0.62 - 0.12 * snow.pressed, 0.95, bare);
    // Light that has scattered beneath the surface comes out blue, and keeps prints from going dark.
    s.emissive = vec3(0.02, 0.035, 0.06) * (1.0 - bare) * (1.0 + 1.2 * snow.pressed);
}
