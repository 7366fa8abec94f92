#version 460
// Anti-aliasing and upscaling while things change: blends the sample that is nearest to each pixel of
// the output with where its surface was last frame. The nearer that sample is, the more it counts.
// A thread is a drawn pixel, and writes all pixels of the output to which its sample is nearest.
//
// That history is dropped where it showed something nearer, something that has moved away or a
// surface that has changed, and after a jump. It is otherwise held within the colours around the pixel.
#include "core/prelude.glsl"
#include "core/rounding.glsl"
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
// Under this share of a depth lies another surface.
const float NEARER = 0.95;
// A thin thing that stands still is remembered for so many samples of its pixel.
const float LOCKED_SAMPLES = 4.0;
// What moves fewer pixels than this in a frame stands still.
const float STILL_SPEED = 0.05;

// To YCoCg, with highlights pressed down so that one bright sample does not outweigh the others.
vec3 compress(vec3 rgb) {
    vec3 ycocg = vec3(0.25 * (rgb.r + rgb.b) + 0.5 * rgb.g, 0.5 * (rgb.r - rgb.b), 0.5 * rgb.g - 0.25 * (rgb.r + rgb.b));
    return ycocg / (1.0 + ycocg.x * pressure);
}

vec3 expand(vec3 c) {
    return vec3(c.x + c.y - c.z, c.x + c.z, c.x - c.y - c.z) / max(1.0 - c.x * pressure, 1.0 / HALF_MAX);
}

// The 3x3 drawn pixels around a sample.
struct Neighbourhood {
    // With their chroma in half floats, since they are held throughout.
    uvec2 colors[9];
    vec3 own, low, high, mean, deviation;
    // Of the centre and the corners.
    ivec2 nearest;
    uint nearest_key, own_key;
    // Whether the sample lies in front of those on both its sides, as a wire does.
    bool is_thin;
};

Neighbourhood gather(ivec2 pixel) {
    Neighbourhood n;
    n.low = vec3(1e9);
    n.high = vec3(-1e9);
    n.mean = n.deviation = vec3(0);
    n.nearest = pixel;
    n.nearest_key = 0;
    uvec2 diagonals = uvec2(0);
    [[unroll]] for (int i = 0; i < 9; i++) {
        ivec2 at = clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), ivec2(views[0].region.size) - 1);
        vec3 color = compress(sanitized(imageLoad(radiance, at).rgb));
        n.colors[i] = uvec2(packHalf2x16(color.yz), floatBitsToUint(color.x));
        if (i == 4) n.own = color;
        n.low = min(n.low, color);
        n.high = max(n.high, color);
        n.mean += color / 9.0;
        n.deviation += color * color / 9.0;
        if (i % 2 == 0) {
            uint key = load_depth_key(at);
            if (i == 4) n.own_key = key; else diagonals[i >> 1 & 1] = max(diagonals[i >> 1 & 1], key);
            n.nearest = key > n.nearest_key ? at : n.nearest;
            n.nearest_key = max(key, n.nearest_key);
        }
    }
    n.deviation = sqrt(max(n.deviation - n.mean * n.mean, 0.0));
    n.is_thin = key_depth(n.own_key) < NEARER * key_depth(min(diagonals.x, diagonals.y));
    return n;
}

vec3 held_color(uvec2 bits) {
    return vec3(uintBitsToFloat(bits.y), unpackHalf2x16(bits.x));
}

// The colour at a place from which the sample lies `offset` drawn pixels away. A narrow filter leaves some
// jitter in it, which history removes. Where there will be none for frames on end, a tent takes it all out.
vec3 filtered(Neighbourhood n, vec2 offset, bool is_changing) {
    // Only the four samples around the place count.
    bool is_left = offset.x > 0.0, is_above = offset.y > 0.0;
    uvec2 left = is_above ? n.colors[0] : n.colors[6], right = is_above ? n.colors[2] : n.colors[8];
    vec3 beside = held_color(is_left ? n.colors[3] : n.colors[5]), across = held_color(is_above ? n.colors[1] : n.colors[7]);
    vec2 far = min(abs(offset), 1.0);
    if (!is_changing) far = far * far / (far * far + (1.0 - far) * (1.0 - far));
    return mix(mix(n.own, beside, far.x), mix(across, held_color(is_left ? left : right), far.x), far.y);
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
uint veil_index(ivec2 pixel, uvec2 size) {
    pixel = clamp(pixel, ivec2(0), ivec2(size) - 1);
    return uint(pixel.y) * size.x + uint(pixel.x);
}

uint veil_at(ivec2 pixel) {
    return veils[veil_index(pixel, views[0].region.size)];
}

uint previous_veil_at(ivec2 pixel) {
    return previous_veils[veil_index(pixel, views[0].previous_size)];
}

// How much a pixel's veil differs from the one at `place` in the last frame. Of layers that stand still,
// jitter moves edges by a pixel, and makes thin parts come and go. Neither counts.
uint change_of_veil(ivec2 pixel, ivec2 place, float luma) {
    uint now = veil_at(pixel), before = previous_veil_at(place);
    uint change = now == before ? 0 : veil_change(now, before, exposure_change, luma);
    if (change != 0 && ((now | before) & VEIL_SLIPS) == 0) {
        bvec2 was_wide = bvec2(false);
        [[unroll]] for (int i = 0; i < 4; i++) {
            ivec2 aside = (i < 2 ? ivec2(1, 0) : ivec2(0, 1)) * ((i & 1) * 2 - 1);
            change = min(change, veil_change(veil_at(pixel + aside), before, exposure_change, luma));
            if (veil_change(previous_veil_at(place + aside), before, 1.0, luma) == 0) was_wide[i >> 1] = true;
        }
        if (!all(was_wide)) change = 0;
    }
    return change;
}
#endif

uint motion_at(ivec2 pixel) {
    return motion[uint(pixel.y) * views[0].region.size.x + uint(pixel.x)];
}

// How a pixel's picture has moved. The nearest surface leads, so that an edge moves with the object whose edge it is.
struct Movement {
    // In pixels of the output, and how much of that is not the camera's doing.
    vec2 px;
    float own_speed;
    // Of the leading surface, a frame ago.
    float depth;
    // As `pack_change` takes it.
    uint change;
    bool has_jumped;
};

Movement movement_of(Neighbourhood n) {
    float depth = min(key_depth(n.nearest_key), SKY_DEPTH);
    vec3 still = camera_motion(vec2(n.nearest) + 0.5, depth);
    Movement m = Movement(views[0].pose.perspective != 0 ? still.xy : vec2(0), 0.0, still.z, 0, false);
    if (n.nearest_key != 0) {
        uint bits = motion_at(n.nearest);
        m.px = unpack_motion(bits);
        m.change = unpack_change(bits);
        m.own_speed = length((m.px - still.xy) / output_px());
    }
    m.px /= output_px();
    m.has_jumped = length(still.xy) > JUMP_SHARE * float(max(views[0].region.size.x, views[0].region.size.y))
        || (views[0].pose.perspective != 0 && abs(still.z - depth) > JUMP_SHARE * depth);
    return m;
}

// Samples may miss a thin thing for frames on end. It stays in a pixel that it has locked, unless it
// moves, or slides over what the samples hit. Returns whether it does, and passes the lock on to `next`.
bool hold_thin(ivec2 pixel, Mark mark, Movement m, inout Mark next) {
    bool is_locked = mark.lock != 0 && m.change == 0 && m.own_speed < STILL_SPEED;
    if (is_locked) {
        vec3 thin = camera_motion((vec2(pixel) + 0.5) * output_px(), mark.depth);
        is_locked = distance(thin.xy / output_px(), m.px) < 0.1;
        if (is_locked && next.lock == 0 && NEARER * mark.depth < next.depth) {
            next = Mark(min(mark.depth, next.depth), 0.0, 0.0, mark.lock - 1);
        }
    }
    return is_locked;
}

// `offset` leads from the pixel's centre to the sample, in drawn pixels.
void resolve(ivec2 pixel, vec2 offset, Neighbourhood n, Movement m) {
    // Over the frames a sample's weight is about `share` on average, the drawn pixels for each of the output.
    vec2 size = vec2(views[0].output_size), away = offset / output_px();
    float share = output_px().x * output_px().y, weight = share < 1.0 ? exp2(-4.5 * dot(away, away)) : 1.0;
    vec2 place = vec2(pixel) + 0.5 - m.px;
    vec3 color = filtered(n, offset, m.change > 1);
    Mark next = Mark(key_depth(n.own_key), m.own_speed, weight, 0);
    if (n.is_thin && m.own_speed < STILL_SPEED) next.lock = uint(LOCKED_SAMPLES / share);
    if (!m.has_jumped && all(greaterThan(place, vec2(0))) && all(lessThan(place, size))) {
        Mark mark = unpack_mark(previous_marks[int(place.y) * int(views[0].output_size.x) + int(place.x)]);
        bool is_locked = hold_thin(pixel, mark, m, next);
        float uncovered = mark.depth < NEARER * m.depth ? 1.0 : smoothstep(0.1, 0.6, mark.speed - 2.0 * m.own_speed);
        // Resampling blurs, so a surface that moves keeps a shorter and a tighter history.
        float haste = min(3.0 * length(m.px), 1.0);
        // The faster a surface changes, the fewer frames it can lag by unseen.
        float most_frames = m.change == 0 ? 1e9 : m.change == 1 ? 5.0 : float(4 - m.change);
        float most = min(mix(MAX_HISTORY_SAMPLES, 5.0 * sqrt(share), haste), most_frames);
        next.samples = min(mark.samples * (is_locked ? 1.0 : 1.0 - uncovered) + weight, most);
        float total = max(next.samples, 1.0), blend = max((total - next.samples + weight) / total, 1.0 / most_frames);
        // Over enough frames the jitter is filter enough.
        color = mix(color, n.own, (1.0 - 1.0 / total) * min(weight / (total * blend), 1.0));
        vec3 reach = n.deviation * mix(3.0, mix(1.5, 1.25, share), haste);
        vec3 low = min(max(n.low, n.mean - reach), color), high = max(min(n.high, n.mean + reach), color);
        vec3 before;
        if (haste < 0.01) {
            before = texelFetch(previous_history, pixel, 0).rgb;
        } else {
            before = sample_history(place, size);
        }
        before = compress(before * exposure_change);
        color = mix(is_locked ? before : clamp(before, low, high), color, min(blend, 1.0));
    }
    imageStore(history, pixel, vec4(sanitized(expand(color)), 1));
    marks[pixel.y * int(views[0].output_size.x) + pixel.x] = pack_mark(next);
}

// The first pixel of the output that belongs to a drawn one. Both neighbours must get the same bits.
ivec2 first_output(ivec2 pixel) {
    precise vec2 first = ceil((vec2(pixel) - jitter) / output_px() - 0.5);
    ivec2 size = ivec2(views[0].output_size), within = clamp(round_to_int(first), ivec2(0), size);
    return mix(within * min(pixel, 1), size, greaterThanEqual(pixel, ivec2(views[0].region.size)));
}

void main() {
    ivec2 own = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(own, ivec2(views[0].region.size)))) return;
    pressure = exp2(adapted_stops) / LUMA_LIMIT;
    Neighbourhood n = gather(own);
    Movement m = movement_of(n);
    if (n.own_key != 0) m.change = max(m.change, unpack_change(motion_at(own)));
#ifdef WITH_LAYERS
    float shown_luma = max(veil_luma(expand(n.own)), 0.1 * exp2(-adapted_stops));
    vec2 was = (vec2(own) + 0.5 - m.px * output_px()) * previous_scale();
    if (!m.has_jumped) m.change = max(m.change, change_of_veil(own, ivec2(was), shown_luma));
#endif
    ivec2 first = first_output(own), end = first_output(own + 1);
    for (ivec2 pixel = first; all(lessThan(pixel, end)); pixel = pixel.x + 1 < end.x ? pixel + ivec2(1, 0) : ivec2(first.x, pixel.y + 1)) {
        resolve(pixel, vec2(own) + 0.5 - jitter - (vec2(pixel) + 0.5) * output_px(), n, m);
    }
}
