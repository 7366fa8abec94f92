// The functions that a `medium` hook may call. `docs/fog.md` is their manual, and nothing here may
// change its name or meaning.

// The volume whose hook is running.
uint current_volume;

Froxel froxel_moved(Froxel f, vec3 offset) {
    vec3 local_offset = to_volume(current_volume, offset, 0.0);
    f.position += offset;
    f.from_camera += offset;
    f.local_position += local_offset;
    f.uvw += local_offset * vec3(1, -1, 1) / f.volume_size;
    return f;
}

float distance_to_surface(Froxel f) {
    return sample_field(f.from_camera).distance;
}

vec3 direction_from_surface(Froxel f) {
    return field_direction(f.from_camera, sample_field(f.from_camera).voxel_size);
}

// `place` is in repeats, and so is `size`. Jitter filters too, so the level is one finer than fits.
vec4 filtered_noise(Texture3D noise, vec3 place, float size) {
    return sample_texture_lod(noise, place, max(log2(0.5 * size * float(texture_size(noise).x)), 0.0));
}

// The volume's centre is the origin, so that precision does not depend on where the volume is.
vec3 noise_position(Froxel f) {
    return f.from_camera - from_volume(current_volume, vec3(0));
}

vec4 panning_noise(Texture3D noise, Froxel f, float period, vec3 velocity) {
    return filtered_noise(noise, noise_position(f) / period - fract(velocity * (f.time / period)), f.size / period);
}

vec4 layered_noise(Texture3D noise, Froxel f, float period, vec3 velocity) {
    // The periods have no common multiple, and each layer drifts aside, so the sum never repeats.
    vec3 aside = velocity.zyx * vec3(-1, 1, 1);
    return 0.55 * panning_noise(noise, f, period, velocity)
         + 0.3 * panning_noise(noise, f, 0.53 * period, 0.8 * velocity + 0.45 * aside)
         + 0.15 * panning_noise(noise, f, 0.29 * period, 0.6 * velocity - 0.5 * aside);
}

float edge_detail(float density, float detail, float amount, float height, float fade_height) {
    float bite = min(amount * (1.0 - detail) * smoothstep(0.0, max(fade_height, 1e-6), height), 0.999);
    return clamp((density - bite) / (1.0 - bite), 0.0, 1.0);
}

Froxel curl_distortion(Texture3D curl, Froxel f, float period, vec3 velocity, float metres) {
    return froxel_moved(f, (2.0 * panning_noise(curl, f, period, velocity).rgb - 1.0) * metres);
}

float sphere_mask(vec3 position, vec3 center, float radius, float hardness) {
    return smoothstep(0.0, max((1.0 - hardness) * radius, 1e-6), radius - distance(position, center));
}

Froxel offset_toward_light(Froxel f, vec3 to_light, float reach) {
    return froxel_moved(f, to_light * (reach * f.jitter));
}

float offset_shadow(float extinction_there, float reach) {
    return exp(-max(extinction_there, 0.0) * reach);
}

vec3 surface_darkening(Curve colors, float distance, float reach) {
    return sample_curve(colors, distance / reach).rgb;
}

vec4 light_shafts(Texture3D noise, Froxel f, vec3 light_direction, float period, float stretch, vec3 velocity) {
    vec3 place = noise_position(f) - velocity * f.time, along = normalize(light_direction);
    place -= along * (dot(place, along) * (1.0 - 1.0 / stretch));
    return filtered_noise(noise, place / period, f.size / period);
}
