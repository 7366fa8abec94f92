#version 460
// Decides by how many stops the picture is brightened for the display: by none, unless it would be
// blown out or nearly black. One workgroup sorts a grid of samples into histograms.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "core/radiance.glsl"

layout(local_size_x = 256) in;

layout(rgba16f) readonly uniform image2D radiance;
layout(std430) buffer Adaptation { float adapted_stops; };
// The share of the last frame's lag that remains.
layout(push_constant) uniform Constants { float kept; };

const uint SAMPLES = 8192, BINS = gl_WorkGroupSize.x;
// The bins span all that a half float holds. The first is black.
const float DARKEST_STOP = -16.0, BINS_PER_STOP = float(BINS) / 32.0;
// What covers less of the picture than this is a lamp or a glint, and decides nothing.
const float LEAST_SHARE = 0.005;
// A picture is blown out by its brightest fifth of surfaces, or by most of its pixels.
const float SURFACE_SHARE = 0.2, PICTURE_SHARE = 0.7;
// Adaptation sets in at the first level and is whole at the second, which it takes to the third.
const vec3 BLOWN_OUT = vec3(2.0, 4.0, 0.7), NEARLY_BLACK = vec3(0.05, 0.025, 0.5);
const float MOST_BRIGHTENING_STOPS = 12.0, MOST_LAG_STOPS = 2.0;

// All samples in the low half of each word, and those of surfaces in the high half.
shared uint bins[BINS];

// The level in stops that so many samples exceed, in one half of the histogram.
float level_of_brightest(float count, uint shift) {
    uint bin = BINS - 1;
    for (; bin > 0; bin--) {
        float held = float(bins[bin] >> shift & 0xffff);
        if (held >= count) return DARKEST_STOP + (float(bin) + 1.0 - count / held) / BINS_PER_STOP;
        count -= held;
    }
    return DARKEST_STOP;
}

float correction(float level, vec3 limits) {
    vec3 stops = log2(limits);
    return (stops.z - level) * smoothstep(0.0, 1.0, (level - stops.x) / (stops.y - stops.x));
}

float wanted_stops() {
    uint surfaces = 0;
    for (uint bin = 0; bin < BINS; bin++) surfaces += bins[bin] >> 16;
    float least = LEAST_SHARE * float(SAMPLES), top = level_of_brightest(least, 0);
    float bulk = max(level_of_brightest(max(SURFACE_SHARE * float(surfaces), least), 16),
                     level_of_brightest(PICTURE_SHARE * float(SAMPLES), 0));
    // A black picture has nothing to bring out.
    float brightening = top > DARKEST_STOP ? min(correction(top, NEARLY_BLACK), MOST_BRIGHTENING_STOPS) : 0.0;
    return brightening + correction(bulk, BLOWN_OUT);
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    bins[thread] = 0;
    barrier();
    uvec2 size = views[0].output_size;
    for (uint i = thread; i < SAMPLES; i += BINS) {
        // A golden lattice, which no row of tiles or bars lines up with.
        vec2 place = vec2(float(i * 2654435769u >> 16) / 65536.0, (float(i) + 0.5) / float(SAMPLES));
        uvec2 pixel = min(uvec2(place * vec2(size)), size - 1);
        vec3 color = sanitized(imageLoad(radiance, ivec2(pixel)).rgb);
        float level = log2(max(max(color.r, color.g), max(color.b, 1e-9)));
        uint bin = uint(clamp((level - DARKEST_STOP) * BINS_PER_STOP, 0.0, float(BINS - 1)));
        atomicAdd(bins[bin], load_depth_key(drawn_pixel(pixel)) != 0 ? 0x10001u : 1u);
    }
    barrier();
    if (thread != 0) return;
    float stops = wanted_stops();
    // Nothing is kept of what has never been written.
    if (kept > 0.0) stops += kept * clamp(adapted_stops - stops, -MOST_LAG_STOPS, MOST_LAG_STOPS);
    adapted_stops = stops;
}
