#version 460
// Draws clusters of small triangles that lie beyond the near plane; hardware would spend a quad of
// pixels on each. A workgroup takes a cluster.
//
// Most triangles face away or miss every pixel's centre, and the rest differ widely in size. So the
// work is dealt out afresh at each step: a thread is a vertex, then a triangle, then a triangle that
// survived, and at last a covered pixel.
#include "core/prelude.glsl"
#include "raster/raster.glsl"

layout(local_size_x = RASTER_GROUP_SIZE) in;

// Both coordinates, for one load.
shared int64_t snapped[MAX_CLUSTER_VERTICES];
// What is linear on the screen: the reciprocal of the depth in perspective, else the depth.
shared float depth_terms[MAX_CLUSTER_VERTICES];
// A byte for each corner and one for the triangle's number. Each subgroup has its own range.
shared uint survivors[MAX_CLUSTER_TRIANGLES];

#if !HAS_SUBGROUPS
#define LANES 1u
#define LANE 0u
#define SUBGROUP gl_LocalInvocationIndex
#elif defined(IN_LOCKSTEP)
#define LANES RASTER_GROUP_SIZE
#define LANE gl_SubgroupInvocationID
#define SUBGROUP 0
#else
#define LANES gl_SubgroupSize
#define LANE gl_SubgroupInvocationID
#define SUBGROUP gl_SubgroupID
#endif

#ifdef IN_LOCKSTEP
#define wait_for_subgroup subgroupMemoryBarrierShared
#else
#define wait_for_subgroup subgroupBarrier
#endif

#if SOFTWARE_IDIOMS
// lavapipe scans one lane after another, and shuffles all at once.
uint running_sum(uint value) {
    [[unroll]] for (uint gap = 1; gap < RASTER_GROUP_SIZE; gap *= 2) {
        bool has_partner = LANE >= gap;
        uint earlier = subgroupShuffle(value, has_partner ? LANE - gap : 0);
        value += has_partner ? earlier : 0;
    }
    return value;
}

uint from_last_lane(uint value) {
    return subgroupShuffle(value, LANE | (LANES - 1));
}

// Whether the first thread's `position` is below `end`, given this thread's, which is `own` more.
// lavapipe runs a loop faster if each lane tests its own counter.
#define LEADER_IS_BELOW(position, own, end) ((position) < (end) + (own))
#else
// The sum over this lane and those before it. All lanes must be active.
uint running_sum(uint value) {
    return subgroupInclusiveAdd(value);
}

uint from_last_lane(uint value) {
    return subgroupBroadcastFirst(subgroupShuffle(value, LANES - 1));
}

// A GPU keeps a loop's counter in a scalar register if all lanes are seen to share it.
#define LEADER_IS_BELOW(position, own, end) (subgroupBroadcastFirst((position) - (own)) < (end))
#endif

// The first lane whose running sum exceeds `position`, or the last.
uint lane_holding(uint sums, uint position) {
    uint lane = 0;
    [[unroll]] for (uint gap = RASTER_GROUP_SIZE / 2; gap > 0; gap /= 2) {
        if (gap < LANES) lane += subgroupShuffle(sums, lane + gap - 1) <= position ? gap : 0;
    }
    return lane;
}

// Its own inverse.
float depth_term(Pose pose, float depth) {
    return pose.perspective != 0 ? 1.0 / depth : depth;
}

struct Outline {
    ivec2 a, b, c;
    // Doubled, and positive from the front.
    int area;
    // The pixels whose centres lie in its box.
    ivec2 first, last;
};

Outline outline_of(uvec3 vertices, ivec2 last_pixel) {
    ivec2 a = unpack32(snapped[vertices.x]), b = unpack32(snapped[vertices.y]), c = unpack32(snapped[vertices.z]);
    return Outline(a, b, c, (b.y - a.y) * (c.x - a.x) - (b.x - a.x) * (c.y - a.y),
                   max((min(a, min(b, c)) + SUBPIXELS - 1) >> SUBPIXEL_BITS, 0),
                   min(max(a, max(b, c)) >> SUBPIXEL_BITS, last_pixel));
}

// Lists this subgroup's triangles that may cover a pixel, from `first` on, and returns the end.
uint list_survivors(Draw draw, ivec2 last_pixel, uint first, uint end) {
    uint triangle = first + LANE, listed = first;
    do {
        uvec3 vertices = wound_triangle(draw, min(triangle, draw.streams.triangle_count - 1));
        Outline o = outline_of(vertices, last_pixel);
        bool survives = all(bvec4(triangle < end, TWO_SIDED != 0 ? o.area != 0 : o.area > 0, lessThanEqual(o.first, o.last)));
        survives = survives && may_be_drawn(draw.view, uvec2(o.first), uvec2(o.last));
        uint sums = running_sum(uint(survives));
        if (survives) survivors[listed + sums - 1] = vertices.x | vertices.y << 8 | vertices.z << 16 | triangle << 24;
        listed += from_last_lane(sums);
        triangle += LANES;
    } while (LEADER_IS_BELOW(triangle, LANE, end));
    return listed;
}

// A bit for each covered pixel of a 4x4 tile, row by row, up to the pixel `last`.
uint cover_tile(ivec3 edges, ivec3 step_x, ivec3 step_y, ivec2 last) {
    uint outside = 0;
    [[unroll]] for (int y = 0; y < 4; y++, edges += step_y) {
        ivec3 e = edges;
        [[unroll]] for (int x = 0; x < 4; x++, e += step_x) outside = outside >> 1 | (uint(e.x | e.y | e.z) & 1u << 31);
    }
    uvec2 size = uvec2(clamp(last + 1, 0, 4));
    return ~outside >> 16 & ((0x1111u << size.x) - 0x1111u) & ((1u << 4 * size.y) - 1);
}

// Byte i counts the bits in the rows up to i.
uint count_rows(uint covered) {
    uint rows = (covered | covered << 8) & 0x00ff00ffu;
    rows = (rows | rows << 4) & 0x0f0f0f0fu;
    rows -= rows >> 1 & 0x05050505u;
    return ((rows & 0x03030303u) + (rows >> 2 & 0x03030303u)) * 0x01010101u;
}

// The covered pixel of this rank in a tile. A triangle leaves no gap within a row.
ivec2 covered_pixel(uint covered, uint row_counts, uint rank) {
    uint y = uint(rank >= (row_counts & 0xff)) + uint(rank >= (row_counts >> 8 & 0xff)) + uint(rank >= (row_counts >> 16 & 0xff));
    // Two bits for each value of a row: its lowest set bit.
    uint first = 0x12131210u >> 2 * (covered >> 4 * y & 15) & 3;
    return ivec2(first + rank - (row_counts << 8 >> 8 * y & 0xff), y);
}

// A transparent surface may read every varying, and all three corners' would fill a GPU's registers.
#if defined(IS_TRANSPARENT) && !SOFTWARE_IDIOMS
#define LOADS_CORNERS_BY_PIXEL
#endif

// What a triangle's pixels need of it.
struct Plane {
    // The edge functions that weigh the second and third corner, at the tile's first pixel.
    ivec2 edges, step_x, step_y;
    // The depth term at the first corner, and how it grows with each of them.
    vec3 term;
    // Each of those corners' weight for a unit of its edge function, before the perspective division.
    vec2 shares;
    uint survivor;
    Varyings varyings[3];
};

uvec3 vertices_of(uint survivor) {
    return uvec3(survivor) >> uvec3(0, 8, 16) & 0xff;
}

Plane plane_of_lane(Plane p, uint lane) {
    [[unroll]] for (uint i = 0; i < 3 * VARYING_COUNT; i++) {
        p.varyings[i % 3].at[i / 3] = subgroupShuffle(p.varyings[i % 3].at[i / 3], lane);
    }
    return Plane(subgroupShuffle(p.edges, lane), subgroupShuffle(p.step_x, lane), subgroupShuffle(p.step_y, lane),
                 subgroupShuffle(p.term, lane), subgroupShuffle(p.shares, lane), subgroupShuffle(p.survivor, lane), p.varyings);
}

void draw_plane(Draw draw, Plane p, uint triangle, bool front_facing, ivec2 tile, ivec2 in_tile) {
    vec2 edges = vec2(p.edges + p.step_x * in_tile.x + p.step_y * in_tile.y);
    float depth = depth_term(draw.pose, p.term.x + dot(p.term.yz, edges)), w = divisor_at(draw.pose, depth);
    vec2 weights = edges * p.shares * w;
    mat2 steps = mat2(p.step_x, p.step_y);
    vec2 growth = draw.pose.perspective != 0 ? p.term.yz * steps : vec2(0);
    Barycentrics at = Barycentrics(weights, (steps[0] * p.shares - weights * growth.x) * w,
                                            (steps[1] * p.shares - weights * growth.y) * w);
#ifdef LOADS_CORNERS_BY_PIXEL
    draw = begin_draw(afresh(draw.visible_index, 1), afresh(draw.material, 1));
    Interpolated inputs = interpolate(draw, vertices_of(p.survivor), at);
#else
    Interpolated inputs = interpolate(p.varyings, at);
#endif
    draw_pixel(draw, triangle, front_facing, inputs, uvec2(tile + in_tile), depth);
}

// Each lane brings a triangle, or a spare that it leaves undrawn. They walk their boxes tile by tile
// in step, and share out the covered pixels of each step.
void draw_triangles(Draw draw, ivec2 last_pixel, uint survivor, bool is_spare) {
    uvec3 vertices = vertices_of(survivor);
    Outline o = outline_of(vertices, last_pixel);
    if (is_spare) o.last.y = -1;

    // Component i belongs to the edge opposite corner i, and is positive on that corner's side.
    bool front_facing = TWO_SIDED == 0 || o.area > 0;
    ivec3 x = ivec3(o.a.x, o.b.x, o.c.x), y = ivec3(o.a.y, o.b.y, o.c.y);
    ivec3 step_x = front_facing ? y.zxy - y.yzx : y.yzx - y.zxy;
    ivec3 step_y = front_facing ? x.yzx - x.zxy : x.zxy - x.yzx;
    // The top-left rule: a centre that lies exactly on any other edge is outside.
    ivec3 bias = (step_x * 2 + sign(step_y) - 1) >> 31;
    // This may wrap around. It wraps back at any pixel near the triangle.
    ivec3 at_origin = -step_x * x.yzx - step_y * y.yzx;
    step_x *= SUBPIXELS;
    step_y *= SUBPIXELS;

    vec3 terms = vec3(depth_terms[vertices.x], depth_terms[vertices.y], depth_terms[vertices.z]);
    float per_edge = 1.0 / float(abs(o.area));
    Plane plane = Plane(ivec2(0), step_x.yz, step_y.yz, vec3(terms.x, (terms.yz - terms.x) * per_edge),
                        (draw.pose.perspective != 0 ? terms.yz : vec2(1)) * per_edge, survivor, corner_varyings(draw, vertices));

    ivec2 tile = o.first;
    uint totals;
    do {
        ivec3 edges = at_origin + step_x * tile.x + step_y * tile.y;
        plane.edges = edges.yz;
        uint covered = cover_tile(edges + bias, step_x, step_y, o.last - tile), row_counts = count_rows(covered);
        ivec2 next_tile = tile.x + 4 <= o.last.x ? tile + ivec2(4, 0) : ivec2(o.first.x, tile.y + 4);
        // The upper half counts pixels, and the lower the lanes that have more tiles.
        uint sums = running_sum((row_counts >> 24) << 16 | uint(next_tile.y <= o.last.y));
        totals = from_last_lane(sums);
        uint starts = (sums >> 16) - (row_counts >> 24);
        uint facts = covered | survivor >> 24 << 16 | uint(front_facing) << 31;

        uint position = LANE;
        do {
            uint lane = lane_holding(sums >> 16, position), its_facts = subgroupShuffle(facts, lane);
            ivec2 in_tile = covered_pixel(its_facts, subgroupShuffle(row_counts, lane), position - subgroupShuffle(starts, lane));
            ivec2 its_tile = subgroupShuffle(tile, lane);
            Plane its_plane = plane_of_lane(plane, lane);
            if (position < totals >> 16) draw_plane(draw, its_plane, its_facts >> 16 & 0xff, its_facts >> 31 != 0, its_tile, in_tile);
            position += LANES;
        } while (LEADER_IS_BELOW(position, LANE, totals >> 16));
        tile = next_tile;
    } while ((totals & 0xffff) != 0);
}

// All lanes leave each loop together.
void draw_cluster(Draw draw) {
    uint vertex = gl_LocalInvocationIndex;
    do {
        vec4 projected = project_vertex(draw, min(vertex, draw.streams.vertex_count - 1));
        snapped[vertex] = int64_t(join_words(uvec2(snap(projected))));
        depth_terms[vertex] = depth_term(draw.pose, projected.z);
        vertex += RASTER_GROUP_SIZE;
    } while (LEADER_IS_BELOW(vertex, gl_LocalInvocationIndex, draw.streams.vertex_count));
    wait_for_workgroup();

    ivec2 last_pixel = ivec2(views[draw.view].region.size) - 1;
    uint share = MAX_CLUSTER_TRIANGLES * LANES / RASTER_GROUP_SIZE, first = SUBGROUP * share;
    uint end = list_survivors(draw, last_pixel, first, min(first + share, draw.streams.triangle_count));
    wait_for_subgroup();
    for (uint position = first + LANE; LEADER_IS_BELOW(position, LANE, end); position += LANES) {
        draw_triangles(draw, last_pixel, survivors[min(position, end - 1)], position >= end);
    }
}

void main() RECONVERGES {
    if (unfolded_group() < bucket_size()) draw_cluster(begin_bucket_draw(unfolded_group()));
}
