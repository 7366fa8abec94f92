// Dry ice: a heavy layer that pours down the stairs and rolls toward the camera.

// A smooth slope just above the stairs.
float slope_height(vec3 position) {
    return 0.75 * smoothstep(-0.9, -3.4, position.z) * smoothstep(3.9, 2.6, abs(position.x));
}

// The layer's mean depth. It thins as it spreads from the top of the stairs.
float layer_depth(vec3 position) {
    float spread = length((position.xz - vec2(0, -3)) * vec2(0.75, 1));
    return params.depth * smoothstep(7.2, 4.7, spread);
}

// Nothing rises higher than this many mean depths.
const float TALLEST = 1.9;

// From 0 to 1. `height` is above the ground, and `depth` the layer's.
float density(Froxel f, float height, float depth) {
    vec3 drift = vec3(0.03, -0.03, 0.2) * params.speed;
    Froxel bent = curl_distortion(textures.noise, f, 4.3, 0.4 * drift, params.curl);
    float billows = layered_noise(textures.noise, bent, params.billow_size, drift).a - 0.5;
    float below_top = depth + params.depth * (2.6 * billows - 0.1) - height;
    float body = clamp(below_top / params.softness, 0.0, 1.0);
    float haze = smoothstep(-0.3, 0.0, below_top) * smoothstep(TALLEST * depth, 1.2 * depth, height);
#ifndef NO_EARLY_EXIT
    if (body == 1.0 || body + haze == 0.0) return body;
#endif

    // Finer noise, bent much more, frays the billows and draws thin strands above them.
    bent = froxel_moved(bent, 1.5 * (bent.from_camera - f.from_camera));
    float detail = panning_noise(textures.noise, bent, 0.45 * params.billow_size, drift + vec3(0, 0.08, 0)).a;
    body = edge_detail(body, detail, 0.6 * params.wisps, height, 0.15);
    float strands = smoothstep(0.5, 0.8, detail);
    return min(body * body + 0.12 * params.wisps * haze * strands, 1.0);
}

void medium(Froxel f, inout Medium m) {
    float depth = layer_depth(f.position), above_slope = f.position.y - slope_height(f.position);
    bool is_above = above_slope >= TALLEST * depth;
#ifndef NO_EARLY_EXIT
    // Most of the box is empty, and is left before any texture is read.
    if (is_above) {
        m.extinction = 0.0;
        return;
    }
#endif

    // The layer follows the nearest surface down the stairs. Where a surface is nearer than the slope
    // there is an obstacle, and the layer parts around it.
    float clearance = distance_to_surface(f);
    float height = max(clearance, above_slope) + 0.7 * max(above_slope - clearance, 0.0);
    height += 0.3 * sphere_mask(f.position, scene_params.wake, 1.0, 0.0);

    float here = density(f, height, depth) * smoothstep(0.0, 0.1, TALLEST * depth - above_slope);
    m.albedo *= surface_darkening(params.tint, clearance, 0.5);
    if (params.offset_shadow && here > 0.0) {
        Froxel there = offset_toward_light(f, -frame.sun_direction, 0.35);
        float rise = there.position.y - f.position.y;
        m.albedo *= offset_shadow(0.5 * m.extinction * density(there, height + rise, depth), 0.35);
    }
    m.extinction *= here;
}
