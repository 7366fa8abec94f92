#ifndef CORE_NOISE
#define CORE_NOISE

// From 0 to 1, evenly spread over any few neighbouring pixels and over any few frames in a row
// (Jimenez's interleaved gradient, stepped by the golden ratio).
float pixel_noise(uvec2 pixel, uint noise_index) {
    float gradient = 52.9829189 * fract(dot(vec2(ivec2(pixel)), vec2(0.06711056, 0.00583715)));
    return fract(gradient + 0.618034 * float(noise_index & 255));
}

#endif
