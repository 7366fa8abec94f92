#version 460
// Anti-aliasing while nothing changes: the plain mean of the samples in each pixel, which is supersampling.
// What was shown before fades out, so that coming to rest does not flash a frame with jagged edges.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/taa/history.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
// A half float would round each frame's share away, so green and blue take two each.
layout(rgba16f) uniform image2D mean_halves;
layout(std430) buffer MeanRed { float mean_red[]; };
layout(rgba16f) uniform image2D history;
layout(std430) buffer Marks { uint marks[]; };
layout(push_constant) uniform Constants { AccumulateConstants constants; };

// The second half float holds what the first leaves, times this.
const float REMAINDER_SCALE = 1024.0;
const float SMALLEST_NORMAL_HALF = 1.0 / 16384.0;

vec3 load_mean(ivec2 pixel, int index) {
    vec4 halves = imageLoad(mean_halves, pixel);
    return vec3(mean_red[index], halves.xy + halves.zw / REMAINDER_SCALE);
}

void store_mean(ivec2 pixel, int index, vec3 mean) {
    // Cut to the ten bits of a half's mantissa, so that storing it does not round.
    vec2 first = uintBitsToFloat(floatBitsToUint(mean.gb) & ~0x1fffu) * step(SMALLEST_NORMAL_HALF, mean.gb);
    imageStore(mean_halves, pixel, vec4(first, (mean.gb - first) * REMAINDER_SCALE));
    mean_red[index] = mean.r;
}

// The drawn pixel whose sample is nearest to the centre of a pixel of the output.
struct NearestSample {
    ivec2 pixel;
    // From that centre to the sample, in drawn pixels.
    vec2 offset;
};

NearestSample nearest_sample(ivec2 output_pixel, vec2 jitter) {
    vec2 center = (vec2(output_pixel) + 0.5) * output_px() + jitter;
    vec2 pixel = clamp(floor(center), vec2(0), vec2(views[0].region.size - 1));
    return NearestSample(ivec2(pixel), pixel + 0.5 - center);
}

// For a pixel that no sample has fallen into yet.
vec3 interpolated(NearestSample nearest) {
    ivec2 toward = ivec2(lessThan(nearest.offset, vec2(0))) * 2 - 1;
    vec2 far_share = min(abs(nearest.offset), 1.0);
    vec3 color = vec3(0);
    [[unroll]] for (int i = 0; i < 4; i++) {
        ivec2 corner = ivec2(i & 1, i >> 1), at = clamp(nearest.pixel + corner * toward, ivec2(0), ivec2(views[0].region.size) - 1);
        vec2 shares = mix(1.0 - far_share, far_share, vec2(corner));
        color += sanitized(imageLoad(radiance, at).rgb) * (shares.x * shares.y);
    }
    return color;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(views[0].output_size);
    if (any(greaterThanEqual(pixel, size))) return;
    int index = pixel.y * size.x + pixel.x;
    NearestSample nearest = nearest_sample(pixel, constants.jitter);
    bool is_inside = views[0].region.size == size || all(lessThanEqual(abs(nearest.offset), 0.5 * output_px()));
    uint samples = constants.is_first != 0 ? 0 : marks[index] & MEAN_SAMPLES;
    if (!is_inside && samples != 0) return;

    samples += uint(is_inside);
    bool is_fading = samples < constants.fading_samples && constants.fading_samples > 1;
    if (is_inside) {
        vec3 color = sanitized(imageLoad(radiance, nearest.pixel).rgb);
        // The first sample must not read what has never been written.
        if (samples > 1) color = mix(load_mean(pixel, index), color, 1.0 / float(min(samples, constants.most_samples)));
        store_mean(pixel, index, color);
        if (is_fading) color = mix(imageLoad(history, pixel).rgb, color, float(samples) / float(constants.fading_samples));
        imageStore(history, pixel, vec4(color, 1));
    } else if (!is_fading) {
        imageStore(history, pixel, vec4(interpolated(nearest), 1));
    }
    marks[index] = pack_mean_mark(key_depth(load_depth_key(nearest.pixel)), samples, is_fading);
}
