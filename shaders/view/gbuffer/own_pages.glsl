// Lets the terrain read its surface from its virtual texture, in place of running its material.

// Seen from above, a slope whose normal rises less than this gets too few texels.
const float LEAST_PAGED_RISE = 0.6;
// A footprint is covered by at most so many taps, a texel apart.
const float MOST_PAGE_TAPS = 4.0;

// The metres along x and z that the ground under a pixel spans, to the right and down.
mat2 ground_footprint(Draw draw, Fragment f) {
    mat3 axes = transpose(mat3(draw.pose.view_from_world));
    vec3 ray = draw.pose.perspective != 0 ? from_eye(draw.pose, f.pixel, 1.0) : axes[2];
    vec3 way = f.position - frame.camera_position;
    float width = detail_px() * sqrt(TEXTURE_FOOTPRINT) * divisor_at(draw.pose, dot(way, axes[2])) / draw.pose.focal_px.y;
    vec2 slide = ray.xz / min(dot(f.normal, ray), -0.01);
    return mat2(axes[0].xz - slide * dot(f.normal, axes[0]), axes[1].xz - slide * dot(f.normal, axes[1])) * width;
}

// Returns false where the material must run: on other objects, on cliffs, and until the page is drawn.
bool read_own_page(Draw draw, Fragment f, inout Surface s) {
    uint flags = draw.info.material_and_flags;
    bool is_paged = (flags & INSTANCE_IS_TERRAIN) != 0 && (flags & MATERIAL_MASK) == globals.terrain_pages.material && f.normal.y > LEAST_PAGED_RISE;
    if (is_paged) {
        mat2 steps = ground_footprint(draw, f);
        vec2 along = dot(steps[0], steps[0]) > dot(steps[1], steps[1]) ? steps[0] : steps[1];
        float longer = max(length(along), 1e-9), width = max(abs(determinant(steps)) / longer, longer / MOST_PAGE_TAPS);
#ifdef WRITE_MOTION
        // Anti-aliasing blends the levels where they meet.
        width *= exp2(0.5 * place_by_chance(f, globals.noise_index).x);
#endif
        uint level = terrain_level(width);
        TerrainPage page = find_terrain_page(terrain_metres(f.position.xz), level);
        request_terrain_page(page.key);
        is_paged = (page.slot & TERRAIN_PAGE_IS_STALE) == 0;
        if (is_paged) {
            float taps = clamp(round(longer / terrain_texel_metres(level)), 1.0, MOST_PAGE_TAPS);
            mat2x4 sum = mat2x4(0);
            for (float tap = 0.5; tap < taps; tap++) sum += sample_terrain_page(page, along / longer * (tap - 0.5 * taps));
            TerrainSurface found = unpack_terrain_surface(sum / taps);
            s.base_color = found.base_color;
            s.metallic = found.metallic;
            s.roughness = found.roughness;
            s.normal = found.normal;
            s.occlusion = found.occlusion;
        }
    }
    return is_paged;
}

Surface cached_surface(Draw draw, Hit hit) {
    Surface s;
    s.alpha = 1.0;
    s.emissive = materials[draw.material].emissive * sample_slot(materials[draw.material].slots[SLOT_EMISSIVE], hit.fragment).rgb;
    read_extensions(s, draw.material, hit);
    if (!read_own_page(draw, hit.fragment, s)) s = evaluate_surface(draw, hit);
    return s;
}
