#version 460
// Anti-aliasing while things change: blends each pixel with where its surface was last frame.
//
// That history is dropped where it showed something nearer, something that has moved away or a
// surface that has changed, and after a jump. It is otherwise held within the colours around the pixel.
#include "core/prelude.glsl"
#include "raster/target.glsl"
#include "view/taa/camera_motion.glsl"
#include "view/taa/history.glsl"
#include "view/gbuffer/motion.glsl"
#include "view/taa/veil.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(rgba16f) readonly uniform image2D radiance;
layout(std430) readonly buffer Motion { uint motion[]; };
uniform sampler2D previous_history;
layout(std430) readonly buffer PreviousMarks { uint previous_marks[]; };
layout(std430) readonly buffer Adaptation { float adapted_stops; };
layout(rgba16f) writeonly uniform image2D history;
layout(std430) writeonly buffer Marks { uint marks[]; };
layout(std430) readonly buffer Veils { uint veils[]; };
layout(std430) readonly buffer PreviousVeils { uint previous_veils[]; };
layout(push_constant) uniform Constants { vec2 jitter; float exposure_change; };

// Lumas are pressed below this, as the display shows them. A lower limit would darken every edge.
const float LUMA_LIMIT = 4.0;
float pressure;
// The camera has jumped where it moves a point by this share of the picture, or of its depth.
const float JUMP_SHARE = 0.125;

// To YCoCg, with highlights pressed down so that one bright sample does not outweigh the others.
vec3 compress(vec3 rgb) {
    vec3 ycocg = vec3(0.25 * (rgb.r + rgb.b) + 0.5 * rgb.g, 0.5 * (rgb.r - rgb.b), 0.5 * rgb.g - 0.25 * (rgb.r + rgb.b));
    return ycocg / (1.0 + ycocg.x * pressure);
}

vec3 expand(vec3 c) {
    return vec3(c.x + c.y - c.z, c.x + c.z, c.x - c.y - c.z) / max(1.0 - c.x * pressure, 1.0 / HALF_MAX);
}

// The 3x3 pixels around one.
struct Neighbourhood {
    // The pixel's own sample, and the colour at its centre, without the jitter.
    vec3 own, color;
    vec3 low, high, mean, deviation;
    // Of the centre and the corners.
    ivec2 nearest;
    uint nearest_key, own_key;
};

// A narrow filter leaves some jitter in the colour, which history removes. Where there will be none
// for frames on end, a tent takes it all out.
Neighbourhood gather(ivec2 pixel, ivec2 size, bool is_changing) {
    Neighbourhood n = Neighbourhood(vec3(0), vec3(0), vec3(1e9), vec3(-1e9), vec3(0), vec3(0), pixel, 0, 0);
    float weights = 0.0;
    [[unroll]] for (int i = 0; i < 9; i++) {
        ivec2 offset = ivec2(i % 3, i / 3) - 1, at = clamp(pixel + offset, ivec2(0), size - 1);
        vec3 color = compress(sanitized(imageLoad(radiance, at).rgb));
        vec2 tent = max(1.0 - abs(vec2(offset) - jitter), 0.0);
        float weight = tent.x * tent.y;
        if (!is_changing) weight *= weight;
        if (i == 4) n.own = color;
        n.color += color * weight;
        weights += weight;
        n.low = min(n.low, color);
        n.high = max(n.high, color);
        n.mean += color / 9.0;
        n.deviation += color * color / 9.0;
        if (i % 2 == 0) {
            uint key = load_depth_key(at);
            if (i == 4) n.own_key = key;
            n.nearest = key > n.nearest_key ? at : n.nearest;
            n.nearest_key = max(key, n.nearest_key);
        }
    }
    n.color /= weights;
    n.deviation = sqrt(max(n.deviation - n.mean * n.mean, 0.0));
    return n;
}

// Catmull-Rom from five bilinear samples, without the corners. Bilinear alone would blur more each frame.
vec3 sample_history(vec2 place, vec2 size) {
    vec2 first = floor(place - 0.5) + 0.5, t = place - first;
    vec2 before = -0.5 * t * (1.0 - t) * (1.0 - t), after = -0.5 * t * t * (1.0 - t), inner = 1.0 - before - after;
    vec2 middle = (first + (t * t * (3.0 - 2.0 * t) - before) / inner) / size;
    vec2 low = (first - 1.0) / size, high = (first + 2.0) / size;
    vec4 sum = vec4(textureLod(previous_history, middle, 0.0).rgb, 1) * (inner.x * inner.y)
             + vec4(textureLod(previous_history, vec2(low.x, middle.y), 0.0).rgb, 1) * (before.x * inner.y)
             + vec4(textureLod(previous_history, vec2(high.x, middle.y), 0.0).rgb, 1) * (after.x * inner.y)
             + vec4(textureLod(previous_history, vec2(middle.x, low.y), 0.0).rgb, 1) * (inner.x * before.y)
             + vec4(textureLod(previous_history, vec2(middle.x, high.y), 0.0).rgb, 1) * (inner.x * after.y);
    return max(sum.rgb / sum.w, 0.0);
}

#ifdef WITH_LAYERS
uint veil_index(ivec2 pixel) {
    ivec2 size = ivec2(views[0].region.size);
    pixel = clamp(pixel, ivec2(0), size - 1);
    return uint(pixel.y * size.x + pixel.x);
}

// How much a pixel's veil differs from the one at `place` in the last frame. Of layers that stand still,
// jitter moves edges by a pixel, and makes thin parts come and go. Neither counts.
uint change_of_veil(ivec2 pixel, ivec2 place, float luma) {
    uint now = veils[veil_index(pixel)], before = previous_veils[veil_index(place)];
    uint change = now == before ? 0 : veil_change(now, before, exposure_change, luma);
    if (change != 0 && ((now | before) & VEIL_SLIPS) == 0) {
        bvec2 was_wide = bvec2(false);
        [[unroll]] for (int i = 0; i < 4; i++) {
            ivec2 aside = (i < 2 ? ivec2(1, 0) : ivec2(0, 1)) * ((i & 1) * 2 - 1);
            change = min(change, veil_change(veils[veil_index(pixel + aside)], before, exposure_change, luma));
            if (veil_change(previous_veils[veil_index(place + aside)], before, 1.0, luma) == 0) was_wide[i >> 1] = true;
        }
        if (!all(was_wide)) change = 0;
    }
    return change;
}
#endif

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(views[0].region.size);
    if (any(greaterThanEqual(pixel, size))) return;
    pressure = exp2(adapted_stops) / LUMA_LIMIT;
    uint change = load_depth_key(pixel) != 0 ? unpack_change(motion[pixel.y * size.x + pixel.x]) : 0;
    Neighbourhood n = gather(pixel, size, change > 1);

    // The nearest surface leads, so that an edge moves with the object whose edge it is.
    float depth = min(key_depth(n.nearest_key), SKY_DEPTH);
    vec3 still = camera_motion(vec2(n.nearest) + 0.5, depth);
    vec2 moved = views[0].pose.perspective != 0 ? still.xy : vec2(0);
    float own_speed = 0.0;
    if (n.nearest_key != 0) {
        uint bits = motion[n.nearest.y * size.x + n.nearest.x];
        moved = unpack_motion(bits);
        change = max(change, unpack_change(bits));
        own_speed = distance(moved, still.xy);
    }

    bool has_jumped = length(still.xy) > JUMP_SHARE * float(max(size.x, size.y))
        || (views[0].pose.perspective != 0 && abs(still.z - depth) > JUMP_SHARE * depth);

    vec2 place = vec2(pixel) + 0.5 - moved;
    vec3 color = n.color;
    float frames = 1.0;
    if (!has_jumped && all(greaterThan(place, vec2(0))) && all(lessThan(place, vec2(size)))) {
        Mark mark = unpack_mark(previous_marks[int(place.y) * size.x + int(place.x)]);
        float uncovered = mark.depth < 0.95 * still.z ? 1.0 : smoothstep(0.1, 0.6, mark.speed - 2.0 * own_speed);
        // Resampling blurs, so a surface that moves keeps a shorter and a tighter history.
        float haste = min(3.0 * length(moved), 1.0);
        frames = min(mark.frames * (1.0 - uncovered) + 1.0, MAX_HISTORY_FRAMES - 7.0 * haste);
#ifdef WITH_LAYERS
        float shown_luma = max(veil_luma(expand(n.own)), 0.1 * exp2(-adapted_stops));
        change = max(change, change_of_veil(ivec2(pixel), ivec2(place), shown_luma));
#endif
        // The faster a surface changes, the fewer frames it can lag by unseen.
        if (change != 0) frames = min(frames, change == 1 ? 5.0 : float(4 - change));
        // Over enough frames the jitter is filter enough.
        color = mix(n.own, n.color, 1.0 / frames);
        vec3 reach = n.deviation * mix(3.0, 1.25, haste);
        vec3 low = min(max(n.low, n.mean - reach), color), high = max(min(n.high, n.mean + reach), color);
        vec3 before;
        if (haste < 0.01) {
            before = texelFetch(previous_history, pixel, 0).rgb;
        } else {
            before = sample_history(place, vec2(size));
        }
        color = mix(clamp(compress(before * exposure_change), low, high), color, 1.0 / frames);
    }
    imageStore(history, pixel, vec4(sanitized(expand(color)), 1));
    marks[pixel.y * size.x + pixel.x] = pack_mark(Mark(key_depth(n.own_key), own_speed, frames));
}
