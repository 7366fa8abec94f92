// Reads clusters from the geometry pool. The geometry crate's `cluster` module gives the layout.
#ifndef WORLD_GEOMETRY
#define WORLD_GEOMETRY

#include "core/chunks.glsl"
#include "core/directions.glsl"

#if GEOMETRY_CHUNKS > 1
#define GEOMETRY_ARRAY [GEOMETRY_CHUNKS]
#define GEOMETRY IN_CHUNKS
#else
#define GEOMETRY_ARRAY
#define GEOMETRY IN_ONE_BUFFER
#endif

layout(std430) readonly buffer Geometry__words { uint at[]; } geometry_words GEOMETRY_ARRAY;
layout(std430) readonly buffer Geometry__pairs { uint64_t at[]; } geometry_pairs GEOMETRY_ARRAY;
layout(std430) readonly buffer Geometry__clusters { Cluster at[]; } geometry_clusters GEOMETRY_ARRAY;

uvec2 load_pair(uint word) {
    return unpack32(GEOMETRY(geometry_pairs, word, 1));
}

// A cluster is known by where its header lies, counted in headers.
#define CLUSTER(address) GEOMETRY(geometry_clusters, (address) << 4, 4)

// For a skin or morph targets, the words from its header to their block. For wind, its place among `shares`.
uint cluster_link(Cluster cluster) {
    return cluster.data >> CLUSTER_LINK_LOW_SHIFT | cluster.counts >> CLUSTER_LINK_HIGH_SHIFT << (32 - CLUSTER_LINK_LOW_SHIFT);
}

// Where a cluster's streams start, in words.
struct Streams {
    uint counts;
    uint vertex_count;
    uint triangle_count;
    uint positions;
    uint uvs;
    uint colors;
    uint triangles;
    uint normals;
};

uint triangle_count(uint counts) {
    return (counts >> CLUSTER_TRIANGLES_SHIFT) & 0xff;
}

uint uv_set_count(uint counts) {
    return (counts >> CLUSTER_UV_SETS_SHIFT) & 7;
}

Streams cluster_streams(uint address) {
    Streams s;
    s.counts = CLUSTER(address).counts;
    s.vertex_count = s.counts & 0xff;
    s.triangle_count = triangle_count(s.counts);
    s.positions = (address << 4) + (CLUSTER(address).data & ((1u << CLUSTER_LINK_LOW_SHIFT) - 1));
    s.uvs = s.positions + 2 * s.vertex_count;
    s.colors = s.uvs + 2 * s.vertex_count * uv_set_count(s.counts);
    s.triangles = s.colors + ((s.counts & CLUSTER_HAS_COLORS) != 0 ? 2 * s.vertex_count : 0);
    s.normals = s.triangles + s.triangle_count;
    return s;
}

// Only for a dynamic mesh: the stream of its positions a frame ago, on the grid that it had then.
uint earlier_positions(Streams s) {
    return s.normals + s.vertex_count * bitCount(s.counts & (CLUSTER_HAS_NORMALS | CLUSTER_HAS_TANGENTS)) + 1 & ~1u;
}

uvec3 load_triangle(Streams s, uint triangle) {
    return (uvec3(GEOMETRY(geometry_words, s.triangles + triangle, 0)) >> uvec3(0, 8, 16)) & 0xff;
}

vec3 unpack_position(uvec2 bits) {
    uvec3 steps = uvec3(bits.x, bits.x >> POSITION_BITS | bits.y << (32 - POSITION_BITS),
                        bits.y >> (2 * POSITION_BITS - 32));
    return vec3(ivec3(steps & ((1u << POSITION_BITS) - 1)));
}

// In grid steps.
vec3 load_position(Streams s, uint vertex) {
    return unpack_position(load_pair(s.positions + 2 * vertex));
}

vec3 decode_direction(uint bits) {
    return unfold_direction(unpackSnorm2x16(bits));
}

// Zero in a mesh without normals.
vec3 load_normal(Streams s, uint vertex) {
    return (s.counts & CLUSTER_HAS_NORMALS) == 0 ? vec3(0) : decode_direction(GEOMETRY(geometry_words, s.normals + vertex, 0));
}

// Only for a cluster that has tangents.
vec4 load_tangent(Streams s, uint vertex) {
    uint bits = GEOMETRY(geometry_words, s.normals + s.vertex_count + vertex, 0);
    return vec4(decode_direction(bits), (bits & 1) != 0 ? -1.0 : 1.0);
}

vec2 load_uv(Streams s, uint set, uint vertex) {
    return uintBitsToFloat(set < uv_set_count(s.counts) ? load_pair(s.uvs + 2 * (set * s.vertex_count + vertex)) : uvec2(0));
}

vec4 load_color(Streams s, uint vertex) {
    uvec2 bits = (s.counts & CLUSTER_HAS_COLORS) != 0 ? load_pair(s.colors + 2 * vertex) : uvec2(~0u);
    return vec4(unpackUnorm2x16(bits.x), unpackUnorm2x16(bits.y));
}

#endif
