// What anti-aliasing remembers of each pixel besides its colour: a word, row by row.
#ifndef VIEW_TAA_HISTORY
#define VIEW_TAA_HISTORY

#include "core/radiance.glsl"

// The most frames that count for a pixel while things move.
const float MAX_HISTORY_FRAMES = 12.0;

struct Mark {
    float depth;
    // How fast the surface moved by itself, apart from the camera, in pixels a frame.
    float speed;
    // How many frames the colour stands for.
    float frames;
};

uint pack_mark(Mark mark) {
    return (floatBitsToUint(min(mark.depth, FAR_AWAY)) & 0xffff0000)
         | packUnorm4x8(vec4(sqrt(mark.speed / 64.0), mark.frames / MAX_HISTORY_FRAMES, 0, 0));
}

Mark unpack_mark(uint bits) {
    vec2 values = unpackUnorm4x8(bits).xy;
    return Mark(uintBitsToFloat(bits & 0xffff0000), values.x * values.x * 64.0, values.y * MAX_HISTORY_FRAMES);
}

#endif
