// What the samples' hooks share.

const float NOISE_TEXELS = 64.0;
// About the angle of one pixel, in radians. Solid noise has no UV gradients to choose a level by.
const float PIXEL_ANGLE = 0.001;

// Noise with features `size` metres wide: its slope in xyz and its value in w, each about -1 to 1.
// It fades to 0 where the features are smaller than `blur`.
vec4 solid_noise(vec3 position, float size, float blur) {
    float strength = clamp(1.25 - blur / size, 0.0, 1.0);
    vec4 noise = vec4(0);
    if (strength > 0.0) {
        vec3 at = position * (4.0 / (size * NOISE_TEXELS));
        noise = strength * (sample_texture_lod(textures.noise, at, 0.0) * 4.0 - 2.0);
    }
    return noise;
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
    float clear = exp(-distance(f.position, frame.camera_position) / 4200.0);
    s.base_color *= clear;
    s.occlusion *= clear;
    s.emissive += vec3(0.3, 0.4, 0.56) * (1.0 - clear);
}
