#ifndef CORE_NOISE
#define CORE_NOISE

// From 0 to 1, evenly spread over any few neighbouring pixels and over any few frames in a row
// (Jimenez's interleaved gradient, stepped by the golden ratio).
float pixel_noise(uvec2 pixel, uint noise_index) {
    float gradient = 52.9829189 * fract(dot(vec2(ivec2(pixel)), vec2(0.06711056, 0.00583715)));
    return fract(gradient + 0.618034 * float(noise_index & 255));
}

// Every bit of the result depends on every bit of the value.
uint hash(uint value) {
    value = (value ^ value >> 16) * 0x7feb352d;
    value = (value ^ value >> 15) * 0x846ca68b;
    return value ^ value >> 16;
}

uint hash(uvec4 values) {
    return hash(hash(hash(hash(values.x) + values.y) + values.z) + values.w);
}

// From 0 up to 1, by the highest bits.
float unit_float(uint bits) {
    return float(int(bits >> 8)) / float(1 << 24);
}

#endif
