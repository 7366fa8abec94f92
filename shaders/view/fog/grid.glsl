// The froxel grid: a column for each square of pixels, cut into slices that deepen with distance.
#ifndef VIEW_FOG_GRID
#define VIEW_FOG_GRID

#include "raster/views.glsl"

layout(std140) uniform Fog { FogFrame fog; };
layout(std430) readonly buffer Volumes { VolumeInfo volumes[]; };

// Metres along the view axis. Slice `i` runs from `i` to `i + 1`.
float slice_depth(float slice) {
    float near = min(slice, fog.near_slices);
    return SLICE_OFFSET * (exp2(dot(vec2(near, slice - near), fog.octaves_per_slice)) - 1.0);
}

float depth_slice(float depth) {
    float octaves = log2(max(depth, 0.0) / SLICE_OFFSET + 1.0), beyond = octaves - fog.near_slices * fog.octaves_per_slice.x;
    return beyond > 0.0 ? fog.near_slices + beyond / fog.octaves_per_slice.y : octaves / fog.octaves_per_slice.x;
}

// How many doublings of the depth a slice spans.
float slice_octaves(float slice) {
    return slice < fog.near_slices ? fog.octaves_per_slice.x : fog.octaves_per_slice.y;
}

// A pixel looks the fog up this far before and behind its surface, which is a quarter of a slice.
float lookup_spread(float depth) {
    return min(0.25 * log(2.0) * slice_octaves(depth_slice(depth)) * (depth + SLICE_OFFSET), 0.5 * depth);
}

// The points behind a pixel are `start + depth * along`.
struct Ray {
    vec3 start;
    vec3 along;
};

Ray pixel_ray(vec2 pixel) {
    vec3 start = from_eye(fog.pose, pixel, 0.0);
    return Ray(start, fog.pose.perspective != 0 ? from_eye(fog.pose, pixel, 1.0) : ray_direction(fog.pose, pixel));
}

Ray column_ray(uvec2 column) {
    return pixel_ray((vec2(column) + 0.5) * fog.pixel_size);
}

// Where a chunk of a column has its two words: a bit for each slice that holds a medium, and one for
// each that a medium may fill differently in the next frame.
uint mask_index(uvec2 column, uint chunk) {
    return (chunk * fog.size.y + column.y) * fog.size.x + column.x;
}

// What the volumes put into a froxel. Coefficients are per metre.
struct Mixture {
    vec3 scattering;
    float extinction;
    // Times the exposure.
    vec3 emissive;
    float anisotropy;
    // The volume whose shadow grid applies, or NO_SHADOW_GRID.
    uint shadow_grid;
};

const uint NO_SHADOW_GRID = 0xff;
const Mixture VACUUM = Mixture(vec3(0), 0.0, vec3(0), 0.0, NO_SHADOW_GRID);

Mixture add_mixtures(Mixture a, Mixture b) {
    float of_a = dot(a.scattering, vec3(1)), of_b = dot(b.scattering, vec3(1));
    return Mixture(a.scattering + b.scattering, a.extinction + b.extinction, a.emissive + b.emissive,
                   mix(a.anisotropy, b.anisotropy, of_b / max(of_a + of_b, 1e-20)), min(a.shadow_grid, b.shadow_grid));
}

uvec4 pack_mixture(Mixture m) {
    vec4 medium = min(vec4(m.scattering, m.extinction), HALF_MAX);
    vec3 emissive = min(m.emissive, HALF_MAX);
    return uvec4(packHalf2x16(medium.xy), packHalf2x16(medium.zw), packHalf2x16(emissive.xy),
                 packHalf2x16(vec2(emissive.z, 0)) | packSnorm4x8(vec4(0, 0, m.anisotropy, 0)) | m.shadow_grid << 24);
}

Mixture unpack_mixture(uvec4 bits) {
    vec4 medium = vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y));
    return Mixture(medium.rgb, medium.a, vec3(unpackHalf2x16(bits.z), unpackHalf2x16(bits.w).x),
                   unpackSnorm4x8(bits.w).z, bits.w >> 24);
}

// Metres from a volume's centre along its axes, for a point (`w` 1) or a direction (0).
vec3 to_volume(uint volume, vec3 from_eye, float w) {
    return vec4(from_eye, w) * mat3x4(volumes[volume].rows[0], volumes[volume].rows[1], volumes[volume].rows[2]);
}

vec3 from_volume(uint volume, vec3 local) {
    mat3x4 rows = mat3x4(volumes[volume].rows[0], volumes[volume].rows[1], volumes[volume].rows[2]);
    return mat3(rows) * (local - vec3(rows[0].w, rows[1].w, rows[2].w));
}

// The part of `range` in which `start + t * along` is inside a box around the origin.
vec2 clip_to_box(vec3 start, vec3 along, vec3 half_size, vec2 range) {
    vec3 inverse = 1.0 / mix(along, vec3(1e-20), lessThan(abs(along), vec3(1e-20)));
    vec3 a = (-half_size - start) * inverse, b = (half_size - start) * inverse, enter = min(a, b), leave = max(a, b);
    return vec2(max(max(range.x, enter.x), max(enter.y, enter.z)), min(min(range.y, leave.x), min(leave.y, leave.z)));
}

// A shadow grid's outer nodes lie on the faces of its volume. This is the place in texels. It keeps
// clear of those faces, because the texels beyond are undefined, and even a weight of 0 lets a NaN in.
vec3 grid_texel(uint volume, vec3 local) {
    vec3 cells = vec3(volumes[volume].nodes - 1), place = (0.5 + 0.5 * local / volumes[volume].half_size) * cells;
    return 0.5 + clamp(place, vec3(0.01), cells - 0.01) + vec3(0, 0, volumes[volume].first_node_z);
}

vec3 node_position(uint volume, uvec3 node) {
    return (2.0 * vec3(node) / vec3(volumes[volume].nodes - 1) - 1.0) * volumes[volume].half_size;
}

#endif
