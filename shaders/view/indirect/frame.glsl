// What all passes of indirect light know of the frame.
#ifndef VIEW_INDIRECT_FRAME
#define VIEW_INDIRECT_FRAME

#include "raster/views.glsl"
#include "view/gbuffer/point.glsl"

layout(std140) uniform Indirect { IndirectFrame indirect; };

// Reflections are traced up to the second roughness, and from the first on they fade into diffuse light.
const vec2 TRACED_ROUGHNESS = vec2(0.32, 0.42);

// With a pace of fewer frames than this, light is changing fast.
const float HASTY_FRAMES = 4.0;

bool has_gi() {
    return indirect.diffuse.size.x != 0;
}

// No frame has a stamp that a cleared buffer could pass for.
uint frame_stamp() {
    return indirect.age + 2 * CACHE_LIFESPAN;
}

// Where light is steady and its rays agree, diffuse probes take turns like the squares of a chessboard.
bool probes_take_turns(float pace_frames, float noise) {
    const float STEADY_FRAMES = 32.0;
    return indirect.is_averaged == 0 && pace_frames > STEADY_FRAMES && noise < BLURRED_NOISE;
}

// Whether a probe of the air has a ray in this frame. Its neighbours have theirs in others.
bool has_turn(uvec3 probe) {
    return (probe.x + 2 * probe.y + 3 * probe.z + indirect.age & indirect.air_turns - 1) == 0;
}

float luma(vec3 color) {
    return dot(color, vec3(0.25, 0.55, 0.2));
}

// In three bytes, which need no normalizing.
uint pack_normal(vec3 normal) {
    return pack_bytes(vec4(normal * 127.0, 0));
}

vec3 unpack_normal(uint bits) {
    return vec3(ivec3(uvec3(bits) << uvec3(24, 16, 8)) >> 24) / 127.0;
}

// The width of a pixel at a depth.
float pixel_metres(float depth) {
    return divisor_at(views[0].pose, depth) / abs(views[0].pose.focal_px.y);
}

// The grid that an index below `indirect.first_air` lies in.
ProbeGrid grid_of(uint index) {
    return index < indirect.gloss.first ? indirect.diffuse : indirect.gloss;
}

ivec2 probe_at(ProbeGrid grid, uint index) {
    uint row = (index - grid.first) / grid.size.x;
    return ivec2(index - grid.first - row * grid.size.x, row);
}

uint probe_index(ProbeGrid grid, ivec2 probe) {
    return grid.first + uint(probe.y) * grid.size.x + uint(probe.x);
}

ivec2 probe_pixel(ProbeGrid grid, ivec2 probe) {
    return min(probe * int(grid.spacing) + int(grid.spacing / 2), ivec2(views[0].region.size) - 1);
}

#endif
