// Dust in a hall. The windows' shadows cut it into beams, and stretched noise streaks them.
void medium(Froxel f, inout Medium m) {
    float streaks = light_shafts(textures.noise, f, frame.sun_direction, 2.5, 14.0, vec3(0.02, 0.015, 0.03)).r;
    float clouds = panning_noise(textures.noise, f, 11.0, vec3(0.1, 0.03, 0.05)).r;
    m.extinction *= mix(1.0, 3.0 * smoothstep(0.3, 0.8, streaks), params.streaks) * (0.3 + 1.4 * clouds);
}
