// Views. View space has x right, y down and z forward, in metres, so z is the depth.
#ifndef RASTER_VIEWS
#define RASTER_VIEWS

#include "world/scene.glsl"

layout(std430) readonly buffer Views { View views[]; };

// With a single view, a constant index lets the compiler keep it in scalar registers.
uint view_index(uint stored) {
    return MANY_VIEWS != 0 ? stored : 0;
}

// With upscaling, detail is chosen for pixels of this width in drawn ones.
float detail_px() {
#ifdef TARGET_PAGES
    return 1.0;
#else
    return views[0].detail_px;
#endif
}

// The width and height of a pixel of a camera's output, in drawn ones.
vec2 output_px() {
    return vec2(views[0].region.size) / vec2(views[0].output_size);
}

// The drawn pixel under the centre of one of the output.
uvec2 drawn_pixel(uvec2 output_pixel) {
    return min(uvec2((vec2(output_pixel) + 0.5) * output_px()), views[0].region.size - 1);
}

// What turns a camera's pixels into those that it had in the last frame.
vec2 previous_scale() {
    return vec2(views[0].previous_size) / vec2(views[0].region.size);
}

// Maps a space whose origin is `cell` into view space. Cells are subtracted as integers.
mat4x3 view_from_local(Pose pose, ivec3 cell, mat4x3 cell_from_local) {
    mat3 rotation = mat3(pose.view_from_world);
    precise vec3 translation = vec3(cell - pose.cell) + (cell_from_local[3] - pose.offset);
    return mat4x3(transform_direction(rotation, cell_from_local[0]),
                  transform_direction(rotation, cell_from_local[1]),
                  transform_direction(rotation, cell_from_local[2]),
                  transform_direction(rotation, translation));
}

mat4x3 view_from_grid(Pose pose, InstanceTransform transform) {
    return view_from_local(pose, transform.cell, cell_from_grid(transform));
}

// What a position is divided by: its depth in perspective, else 1.
float divisor_at(Pose pose, float depth) {
    return pose.perspective != 0 ? depth : 1.0;
}

// Homogeneous pixel coordinates in xy, their divisor in w, and the depth in z.
vec4 project(Pose pose, vec3 position) {
    float w = divisor_at(pose, position.z);
    precise vec2 xy = fma(position.xy, pose.focal_px, pose.center_px * w);
    return vec4(xy, position.z, w);
}

// The point at a depth behind a pixel, along the world's axes from the eye.
vec3 from_eye(Pose pose, vec2 pixel, float depth) {
    vec2 xy = (pixel - pose.center_px) / pose.focal_px * divisor_at(pose, depth);
    return vec3(xy, depth) * mat3(pose.view_from_world);
}

// The unit direction in the world in which a pixel looks.
vec3 ray_direction(Pose pose, vec2 pixel) {
    return normalize(from_eye(pose, pose.perspective != 0 ? pixel : pose.center_px, 1.0));
}

// Depth as targets store it: reversed, so that nearer is larger, and 0 is infinitely far. A view
// with a paged target may see behind its origin, as the sun's do, and keeps the order there too.
uint signed_depth_key(float depth) {
    uint bits = floatBitsToUint(depth);
    return int(bits) < 0 ? bits : 0x7fffffff - bits;
}

float signed_key_depth(uint key) {
    return uintBitsToFloat(int(key) < 0 ? key : min(0x7fffffff - key, 0x7f800000));
}

uint depth_key(float depth) {
#ifdef TARGET_PAGES
    return signed_depth_key(depth);
#else
    return ~floatBitsToUint(depth);
#endif
}

float key_depth(uint key) {
    return uintBitsToFloat(key == 0 ? 0x7f800000 : ~key);
}

#endif
