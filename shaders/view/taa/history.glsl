// What anti-aliasing remembers of each pixel besides its colour: a word, row by row.
#ifndef VIEW_TAA_HISTORY
#define VIEW_TAA_HISTORY

#include "core/radiance.glsl"

// The most samples that count for a pixel while things move.
const float MAX_HISTORY_SAMPLES = 12.0;

struct Mark {
    float depth;
    // How fast the surface moved by itself, apart from the camera, in pixels a frame.
    float speed;
    // How many samples the colour stands for.
    float samples;
    // For so many more frames the pixel holds a thin thing that stands at `depth`, hit or not.
    uint lock;
};

// The depth's upper half leads, and its sign says that the low byte is a lock and no speed. The byte
// between holds the samples, in sixteenths. Its highest values mark a plain mean, and leave 12 bits for that.
const uint MARK_IS_LOCKED = 1u << 31, MARK_IS_MEAN = 0xf000, MEAN_IS_FADING = 0x800, MEAN_SAMPLES = 0x7ff;

uint mark_depth_bits(float depth) {
    return floatBitsToUint(min(depth, FAR_AWAY)) & 0x7fff0000;
}

uint pack_mark(Mark mark) {
    uint bytes = packUnorm4x8(vec4(sqrt(mark.speed / 64.0), mark.samples * (16.0 / 255.0), 0, 0));
    return mark_depth_bits(mark.depth) | (mark.lock != 0 ? MARK_IS_LOCKED | bytes & 0xff00 | mark.lock : bytes);
}

uint pack_mean_mark(float depth, uint samples, bool is_fading) {
    return mark_depth_bits(depth) | MARK_IS_MEAN | (is_fading ? MEAN_IS_FADING : 0) | min(samples, MEAN_SAMPLES);
}

Mark unpack_mark(uint bits) {
    vec2 values = unpackUnorm4x8(bits).xy;
    Mark mark = Mark(uintBitsToFloat(bits & 0x7fff0000), values.x * values.x * 64.0, values.y * (255.0 / 16.0), 0);
    if ((bits & MARK_IS_LOCKED) != 0) mark = Mark(mark.depth, 0.0, mark.samples, bits & 0xff);
    if ((bits & MARK_IS_MEAN) == MARK_IS_MEAN) {
        mark = Mark(mark.depth, 0.0, min(float(bits & (MEAN_IS_FADING | MEAN_SAMPLES)), MAX_HISTORY_SAMPLES), 0);
    }
    return mark;
}

#endif
