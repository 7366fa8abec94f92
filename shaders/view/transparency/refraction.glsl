// What a ray sees after its passage through glass, as far as the opaque picture can tell. The shader that
// includes this declares `radiance` and `constants`.
#include "view/lights/sky.glsl"
#include "view/transparency/blurred.glsl"

const uint MARCH_STEPS = 8;

vec2 picture_size() {
    return vec2(ivec2(views[0].region.size));
}

uvec2 nearest_pixel(vec2 place) {
    return uvec2(ivec2(clamp(place, vec2(0), picture_size() - 1.0)));
}

float opaque_depth(vec2 place) {
    return key_depth(load_depth_key(nearest_pixel(place)));
}

// What is linear along a line of the picture.
float depth_term(float depth) {
    return views[0].pose.perspective != 0 ? 1.0 / depth : depth;
}

// A point in view space as a place in the picture and its depth term.
vec3 in_picture(vec3 point) {
    vec4 projected = project(views[0].pose, point);
    return vec3(projected.xy / projected.w, depth_term(point.z));
}

// How far rays are followed from a depth, in metres.
float ray_reach(float depth) {
    return views[0].pose.perspective != 0 ? 1e4 * depth : 4.0 * picture_size().y / views[0].pose.focal_px.y;
}

// The share of the way from `start` to `end` at which a ray meets a surface that lies behind `depth`,
// or 1. It looks only up to the share `last`.
float march(vec3 start, vec3 end, float last, float depth) {
    float farthest = depth_term(end.z), before = 0.0;
    for (uint i = 0; i <= MARCH_STEPS; i++) {
        float share = last * float(i) / float(MARCH_STEPS), found = opaque_depth(mix(start.xy, end.xy, share));
        // How much farther the ray has to go to be as deep. That is linear over a plane.
        float gap = (depth_term(min(found, 2.0 * farthest)) - start.z) / (end.z - start.z) - share;
        if (found <= depth) gap = before;
        if (gap < 0.0) return max(share - last / float(MARCH_STEPS) * gap / (gap - before), 0.0);
        before = gap;
    }
    return 1.0;
}

// Where in the picture, or beyond its edges, the ray ends that enters glass at `depth` behind `center`.
vec2 find_landing(vec2 center, float depth, Passage passage) {
    Pose pose = views[0].pose;
    mat3 to_view = mat3(pose.view_from_world);
    vec3 entry = to_view * from_eye(pose, center, depth), inside = to_view * passage.inside;
    inside.z = max(inside.z, 0.0);
    // What stands in the glass, as a pond's bed does, ends the ray there.
    float room = max(opaque_depth(center) - depth, 0.0);
    if (room < inside.z) return in_picture(entry + inside * (room / inside.z)).xy;

    vec3 onward = to_view * (ray_direction(pose, center) + passage.turn), exit = entry + inside;
    onward.z = max(onward.z, 0.05);
    vec3 start = in_picture(exit), end = in_picture(exit + onward * ray_reach(exit.z));
    vec2 way = end.xy - start.xy;
    if (dot(way, way) < 1e-3) return start.xy;
    vec2 to_edge = mix(start.xy, picture_size() - start.xy, greaterThan(way, vec2(0))) / max(abs(way), 1e-6);
    return start.xy + way * march(start, end, clamp(min(to_edge.x, to_edge.y), 0.0, 1.0), depth);
}

// Folds what lies beyond the picture's edges back into it, which smears nothing.
vec2 fold_into_picture(vec2 place) {
    vec2 edge = clamp(place, vec2(0), picture_size()), beyond = place - edge;
    return edge - beyond / (1.0 + 2.0 * abs(beyond) / picture_size());
}

// Bilinear, over those of the four pixels that lie behind the glass; `fallback` if none does.
vec4 sharp_color(vec2 place, float depth, vec4 fallback) {
    vec2 first = floor(place - 0.5), share = place - 0.5 - first;
    vec4 sum = fallback * 1e-4;
    float weights = 1e-4;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        vec2 corner = vec2(i & 1, i >> 1), shares = mix(1.0 - share, share, corner);
        uvec2 pixel = nearest_pixel(first + corner);
        float weight = load_depth_key(pixel) <= depth_key(depth) ? shares.x * shares.y : 0.0;
        sum += imageLoad(radiance, ivec2(pixel)) * weight;
        weights += weight;
    }
    return sum / weights;
}

// A quadratic B-spline over one level. It and the level together blur by about 0.7 texels.
Blend sample_level(uint level, vec2 place) {
    place /= float(2 << level);
    vec2 t = fract(place);
    mat3x2 shares = mat3x2(0.5 * (1.0 - t) * (1.0 - t), 0.5 + t * (1.0 - t), 0.5 * t * t);
    Blend sum = NO_BLEND;
    [[unroll]] for (int i = 0; i < 9; i++) {
        add(sum, load_blend(level, ivec2(place) - 1 + ivec2(i % 3, i / 3)), shares[i % 3].x * shares[i / 3].y);
    }
    return sum;
}

// Below 0, it mixes level 0 with the sharp picture.
float level_of_blur(float sigma_px) {
    float texels = sigma_px / 1.4;
    return texels < 1.0 ? texels * texels - 1.0 : min(log2(texels), float(blur.level_count - 1));
}

// The blur grows with the distance behind the glass. That is blurred too, or its edges would stay sharp.
float blur_px(vec2 place, float depth, float spread) {
    Pose pose = views[0].pose;
    float widest = spread * (pose.perspective != 0 ? pose.focal_px.y : picture_size().y);
    Blend around = sample_level(uint(max(level_of_blur(0.5 * widest), 0.0)), place);
    float nearness = around.nearness / around.weight;
    if (pose.perspective != 0) return widest * max(1.0 - depth * nearness, 0.0);
    return spread * pose.focal_px.y * clamp(1.0 / max(nearness, 1e-9) - depth, 0.0, ray_reach(depth));
}

vec4 color_behind(vec2 place, float depth, float level, vec4 fallback) {
    vec4 color = vec4(0);
    if (level < 0.0) color = -level * sharp_color(place, depth, fallback);
    for (float at = max(floor(level), 0.0); level > -1.0 && at < level + 1.0; at++) {
        Blend sum = sample_level(uint(at), place);
        color += sum.color * ((1.0 - abs(at - level)) / sum.weight);
    }
    return color;
}

// `own` is what the pixel shows without the glass. `landing` is left with the place that is shown.
vec4 refracted_color(vec2 center, float depth, Passage passage, bool blurs, vec4 own, out vec2 landing) {
    vec2 unfolded = passage.inside != vec3(0) ? find_landing(center, depth, passage) : center;
    landing = fold_into_picture(unfolded);
    depth -= coplanar_metres(views[0].pose, depth);
    // Exactly between two levels, only one is read.
    float level = blurs ? level_of_blur(blur_px(landing, depth, passage.spread)) : -1.0;
    vec2 fringe = (unfolded - center) * passage.dispersion;
    vec4 color;
    // Green comes first, and serves for all without dispersion.
    for (int i = 0; i < (dot(fringe, fringe) > 0.01 ? 3 : 1); i++) {
        vec4 found = color_behind(fold_into_picture(unfolded + fringe * float((i + 1) % 3 - 1)), depth, level, own);
        color = i == 0 ? found : i == 1 ? vec4(color.rg, found.b, color.a) : vec4(found.r, color.gba);
    }
    // A ray that leaves the picture where that shows the sky goes on to the sky.
    float beyond_px = distance(unfolded, clamp(unfolded, vec2(0), picture_size()));
    if (beyond_px > 0.0 && constants.shows_open_sky != 0 && isinf(opaque_depth(unfolded))) {
        vec3 onward = normalize(ray_direction(views[0].pose, center) + passage.turn);
        vec3 sky = blurs ? sky_reflection(onward, min(sqrt(0.6 * passage.spread), 1.0)) : sky_radiance(onward);
        color = mix(color, vec4(sky * globals.exposure, 1), min(beyond_px / 8.0, 1.0));
    }
    return color;
}
