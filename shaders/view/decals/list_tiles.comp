#version 460
// A thread takes a tile. It lists the decals whose boxes may hold any of its surfaces, from the top down,
// and adds the tile to the dispatch that paints them.
#include "core/prelude.glsl"
#include "raster/target.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(std430) readonly buffer Decals { DecalInfo decals[]; };
// For each word of 32 decals come all columns of tiles, and then all rows.
layout(std430) readonly buffer DecalBits { uint decal_bits[]; };
layout(std430) buffer Queue {
    WorkQueue queue;
    uint listed_count;
};
layout(std430) writeonly buffer Tiles { DecalTile tiles[]; };
layout(std430) writeonly buffer Listed { uint listed[]; };
layout(push_constant) uniform Constants { DecalConstants constants; };

// Those whose rectangles on the screen touch the tile.
uint candidates(uvec2 tile, uint word) {
    uint first = word * (constants.tiles.x + constants.tiles.y);
    return decal_bits[first + tile.x] & decal_bits[first + constants.tiles.x + tile.y];
}

// A slanted box around a tile's surfaces, along the world's axes from the eye. False if it has none.
bool enclose_surfaces(uvec2 tile, out vec4 center, out mat3 half_axes) {
    uint nearest = 0, farthest = ~0u;
    for (uint y = 0; y < DECAL_TILE_SIDE; y++) {
        [[unroll]] for (uint x = 0; x < DECAL_TILE_SIDE; x++) {
            uint key = load_depth_key(min(tile * DECAL_TILE_SIDE + uvec2(x, y), views[0].region.size - 1));
            nearest = max(nearest, key);
            // An empty pixel's 0 wraps around.
            farthest = min(farthest, key - 1);
        }
    }
    Pose pose = views[0].pose;
    vec2 pixel = (vec2(tile) + 0.5) * DECAL_TILE_SIDE;
    float far_depth = key_depth(farthest + 1);
    vec3 near = from_eye(pose, pixel, key_depth(nearest)), far = from_eye(pose, pixel, far_depth);
    vec2 metres = 0.5 * DECAL_TILE_SIDE * divisor_at(pose, far_depth) / pose.focal_px;
    mat3 world_from_view = transpose(mat3(pose.view_from_world));
    center = vec4(0.5 * (near + far), 1);
    half_axes = mat3(world_from_view[0] * metres.x, world_from_view[1] * metres.y, 0.5 * (far - near));
    return nearest != 0;
}

// Whether no face of a decal's box has all of the other box beyond it.
bool may_meet(uint index, vec4 center, mat3 half_axes) {
    float gap = 0.0;
    [[unroll]] for (uint i = 0; i < 3; i++) {
        vec4 row = decals[index].rows[i];
        gap = max(gap, abs(dot(row, center)) - dot(abs(row.xyz * half_axes), vec3(1)));
    }
    return gap <= 0.5;
}

void main() {
    uvec2 tile = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(tile, constants.tiles))) return;
    uint most = 0;
    for (uint word = 0; word < constants.word_count; word++) most += bitCount(candidates(tile, word));
    vec4 center;
    mat3 half_axes;
    if (most == 0 || !enclose_surfaces(tile, center, half_axes)) return;

    // Each tile gets no more than its share of a list that could not hold all.
    most = min(most, constants.most_in_tile);
    uint first = atomicAdd(listed_count, most), end = first;
    for (uint word = constants.word_count; word-- > 0;) {
        for (uint bits = candidates(tile, word); bits != 0 && end < first + most;) {
            uint bit = findMSB(bits);
            bits ^= 1u << bit;
            if (may_meet(32 * word + bit, center, half_axes)) listed[end++] = 32 * word + bit;
        }
    }
    if (end == first) return;
    uint position = atomicAdd(queue.count, 1);
    tiles[position] = DecalTile(tile, first, end);
    if (position < MAX_GROUPS) atomicAdd(queue.groups.x, 1);
}
