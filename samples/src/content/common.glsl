// What the samples' hooks share.

const float NOISE_TEXELS = 64.0;
// About the angle of one pixel, in radians. Solid noise has no UV gradients to choose a level by.
const float PIXEL_ANGLE = 0.001;

// Noise with features `size` metres wide: its slope in xyz and its value in w, each about -1 to 1.
// It fades to 0 where the features are smaller than `blur`.
vec4 solid_noise(vec3 position, float size, float blur) {
    float texels_per_metre = 4.0 / size;
    float level = log2(max(blur * texels_per_metre, 1.0));
    return sample_texture_lod(textures.noise, position * (texels_per_metre / NOISE_TEXELS), level) * 4.0 - 2.0;
}

// How wide a pixel is on the surface, in metres.
float pixel_width(Fragment f) {
    return distance(f.position, frame.camera_position) * PIXEL_ANGLE;
}

vec3 bump(vec3 normal, vec3 slope) {
    return normalize(normal - (slope - normal * dot(slope, normal)));
}

// Fades a surface into the colour of the air with distance.
void add_haze(Fragment f, inout Surface s) {
    float clear = exp(-distance(f.position, frame.camera_position) / 1500.0);
    s.base_color *= clear;
    s.occlusion *= clear;
    s.emissive += vec3(0.36, 0.45, 0.6) * (1.0 - clear);
}
