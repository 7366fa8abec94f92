// The blurs of bloom's pyramid. `source_at` gives the bilinear sample of the level that is read, at a
// place in its texels.
vec3 source_at(vec2 place);

vec3 four_samples(vec2 place, float spread) {
    return 0.25 * (source_at(place - spread) + source_at(place + vec2(spread, -spread))
                 + source_at(place + spread) + source_at(place + vec2(-spread, spread)));
}

// Levels are exactly 2 to 1, also at odd sizes, or a highlight's glow would pulse as it moved. On the
// way down, the samples weigh 4x4 texels by 1, 3, 3, 1 along each side.
vec3 from_finer(ivec2 texel) {
    return four_samples((vec2(texel) + 0.5) * 2.0, 0.75);
}

vec3 from_coarser(ivec2 texel) {
    return four_samples((vec2(texel) + 0.5) * 0.5, 0.5);
}
