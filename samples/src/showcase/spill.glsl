// Dry ice that wells up around a lamp post and creeps away over the snow.

void medium(Froxel f, inout Medium m) {
    float spread = 2.0 * length(f.local_position.xz / f.volume_size.xz);
    float height = f.local_position.y + 0.5 * f.volume_size.y;
    float depth = 0.62 * f.volume_size.y * smoothstep(1.0, 0.15, spread);
    if (height >= 1.6 * depth) {
        m.extinction = 0.0;
        return;
    }
    Froxel bent = curl_distortion(textures.noise, f, 5.0, vec3(0.05, 0, 0.03), 0.5);
    float billows = layered_noise(textures.noise, bent, 5.5, vec3(0.16, -0.02, 0.07)).a - 0.5;
    // The layer parts around whatever is nearer than the ground.
    height += 0.6 * max(height - 0.3 - distance_to_surface(f), 0.0);
    float body = clamp((depth * (1.0 + 2.4 * billows) - height) / 0.35, 0.0, 1.0);
    m.extinction *= body * body * smoothstep(1.6 * depth, 1.2 * depth, height);
}
