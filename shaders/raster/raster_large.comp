#version 460
// Draws triangles of any size in compute, for devices with little graphics hardware. A cluster gets up to
// LARGE_RASTER_SLICES workgroups, which take turns at the screen's rows of tiles. Its threads first
// sort out the triangles that reach those rows, and then draw each together, a pixel a thread.
//
// Nothing is cut into polygons. An edge that runs behind the eye or far off screen becomes a line
// from its homogeneous ends, and the near plane is tested at each pixel.
#include "core/prelude.glsl"
#include "raster/raster.glsl"

const int TILE = 8;
layout(local_size_x = RASTER_GROUP_SIZE) in;

layout(std430) readonly buffer DrawnRects { vec4 drawn_rects[]; };

shared vec4 projected[MAX_CLUSTER_VERTICES];
// The triangles that reach this workgroup's rows.
shared uint survivors[MAX_CLUSTER_TRIANGLES];
shared uint survivor_count;

// Each workgroup projects all vertices anew, so a cluster gets only one for every so many pixels of its size.
const float SLICE_PX = 64.0;
// The workgroups that take part, which are a power of two, and this one's number.
uint slices, slice;

// `dot(slope, position) + constant` on the sub-pixel grid, not negative inside.
struct Edge {
    ivec2 slope;
    int64_t constant;
};

int64_t edge_value(Edge edge, ivec2 position) {
    return int64_t(edge.slope.x) * position.x + int64_t(edge.slope.y) * position.y + edge.constant;
}

// Swapping the ends negates the result exactly, so triangles that share an edge leave no gap.
Edge edge_through(vec4 a, vec4 b) {
    Edge edge = Edge(ivec2(0), 0l);
    if (can_snap(a) && can_snap(b)) {
        ivec2 along = snap(b) - snap(a);
        edge.slope = ivec2(along.y, -along.x);
    } else {
        precise vec3 line = b.ywx * a.wxy - b.wxy * a.ywx;
        float scale = float(1 << 28) / max(max(abs(line.x), abs(line.y)), 1e-25);
        edge.slope = ivec2(line.xy * scale);
        if (!can_snap(a) && !can_snap(b)) {
            precise float at_first_center = (line.z + 0.5 * (line.x + line.y)) * scale * float(SUBPIXELS);
            edge.constant = int64_t(clamp(at_first_center, -1e18, 1e18));
            return edge;
        }
    }
    edge.constant = -edge_value(edge, snap(can_snap(a) ? a : b));
    return edge;
}

// Narrows `span` to the columns in which rows `top` to `top + TILE - 1` may be inside an edge.
void narrow(inout vec2 span, Edge edge, int top) {
    int best_row = edge.slope.y > 0 ? top + TILE - 1 : top;
    float at_left = float(edge_value(edge, ivec2(0, best_row * SUBPIXELS)));
    float crossing = -at_left / (float(edge.slope.x) * float(SUBPIXELS));
    if (edge.slope.x > 0) span.x = max(span.x, crossing - 1.0);
    if (edge.slope.x < 0) span.y = min(span.y, crossing + 1.0);
    if (edge.slope.x == 0 && at_left < 0.0) span.y = -1.0;
}

bool is_outside(vec4 a, vec4 b, vec4 c, vec2 size, float near) {
    vec4 highest = max(a, max(b, c));
    vec2 lowest_beyond = min(a.xy - size * a.w, min(b.xy - size * b.w, c.xy - size * c.w));
    return highest.z < near || min(highest.x, highest.y) < 0.0 || max(lowest_beyond.x, lowest_beyond.y) > 0.0;
}

// Where a triangle falls in this workgroup's rows.
struct Extent {
    // Inclusive, in pixels. `first.y` is the top of the first row of tiles that this workgroup takes.
    ivec2 first, last;
    bool front_facing;
    bool is_drawn;
};

Extent extent_of(Draw draw, vec4 a, vec4 b, vec4 c) {
    ivec2 size = ivec2(views[draw.view].region.size);
#ifdef TARGET_PAGES
    ivec2 first = ivec2(drawn_rects[draw.view].xy), last = ivec2(drawn_rects[draw.view].zw) - 1;
#else
    ivec2 first = ivec2(0), last = size - 1;
#endif
    float area = dot(a.xyw, cross(c.xyw - a.xyw, b.xyw - a.xyw));
    if (all(bvec3(can_snap(a), can_snap(b), can_snap(c)))) {
        ivec2 p = snap(a), q = snap(b), r = snap(c);
        first = max(first, (min(p, min(q, r)) + SUBPIXELS - 1) >> SUBPIXEL_BITS);
        last = min(last, max(p, max(q, r)) >> SUBPIXEL_BITS);
        int64_t exact = int64_t(q.y - p.y) * (r.x - p.x) - int64_t(q.x - p.x) * (r.y - p.y);
        area = exact > 0l ? 1.0 : exact < 0l ? -1.0 : 0.0;
    }
    int row = first.y / TILE;
    first.y = (row + int(slice - row & slices - 1)) * TILE;
    return Extent(first, last, area > 0.0, all(bvec4(lessThanEqual(first, last), TWO_SIDED != 0 ? area != 0.0 : area > 0.0,
                                                    !is_outside(a, b, c, vec2(size), draw.pose.near))));
}

// Counts along a row of tiles, in the order in which a buffer stores their texels.
ivec2 pixel_in_row(uint index) {
    return ivec2((index & 3) | (index >> 2 & 4) | (index >> 6 << 3), (index >> 2 & 3) | (index >> 3 & 4));
}

void draw_triangle(Draw draw, uint triangle) {
    uvec3 vertices = wound_triangle(draw, triangle);
    vec4 a = projected[vertices.x], b = projected[vertices.y], c = projected[vertices.z];
    Extent extent = extent_of(draw, a, b, c);
    Edge edges[3] = Edge[](edge_through(b, c), edge_through(c, a), edge_through(a, b));
    [[unroll]] for (uint i = 0; i < 3; i++) {
        if (!extent.front_facing) edges[i] = Edge(-edges[i].slope, -edges[i].constant);
        bool top_or_left = edges[i].slope.x > 0 || (edges[i].slope.x == 0 && edges[i].slope.y > 0);
        if (!top_or_left) edges[i].constant--;
    }

    Varyings varyings[3] = corner_varyings(draw, vertices);
    for (int top = extent.first.y; top <= extent.last.y; top += TILE * int(slices)) {
        vec2 span = vec2(extent.first.x, extent.last.x);
        [[unroll]] for (uint i = 0; i < 3; i++) narrow(span, edges[i], top);
        int left = int(min(span.x, float(extent.last.x + TILE))) & ~3, right = int(max(span.y, -1.0));
        uint end = uint(max(right + TILE - left, 0) / TILE) * TILE * TILE;
        for (uint index = gl_LocalInvocationIndex; index < end; index += RASTER_GROUP_SIZE) {
            ivec2 pixel = ivec2(left, top) + pixel_in_row(index), center = pixel * SUBPIXELS;
            int64_t signs = edge_value(edges[0], center) | edge_value(edges[1], center) | edge_value(edges[2], center);
            if (all(bvec3(signs >= 0l, lessThanEqual(pixel, extent.last)))) {
                Barycentrics weights = barycentrics(vec4[](a, b, c), vec2(pixel) + 0.5);
                float depth = a.z + dot(weights.value, vec2(b.z, c.z) - a.z);
                if (depth >= draw.pose.near) {
                    draw_pixel(draw, triangle, extent.front_facing, interpolate(varyings, weights), uvec2(pixel), depth);
                }
            }
        }
    }
}

void draw_cluster(Draw draw) {
    if (gl_LocalInvocationIndex == 0) survivor_count = 0;
    for (uint vertex = gl_LocalInvocationIndex; vertex < draw.streams.vertex_count; vertex += RASTER_GROUP_SIZE) {
        projected[vertex] = project_vertex(draw, vertex);
    }
    wait_for_workgroup();
    for (uint triangle = gl_LocalInvocationIndex; triangle < draw.streams.triangle_count; triangle += RASTER_GROUP_SIZE) {
        uvec3 vertices = wound_triangle(draw, triangle);
        Extent extent = extent_of(draw, projected[vertices.x], projected[vertices.y], projected[vertices.z]);
        if (extent.is_drawn && may_be_drawn(draw.view, uvec2(extent.first), uvec2(extent.last))) {
            survivors[atomicAdd(survivor_count, 1)] = triangle;
        }
    }
    wait_for_workgroup();
    for (uint i = 0; i < survivor_count; i++) draw_triangle(draw, survivors[i]);
}

// By its size at rest. Any number draws the same pixels, as long as all its workgroups agree.
uint slices_for(Draw draw) {
    Cluster cluster = CLUSTER(visible_item(draw.visible_index).index);
    mat3 axes = mat3(draw.view_from_grid);
    float radius = length(abs(axes[0]) * cluster.extent.x + abs(axes[1]) * cluster.extent.y + abs(axes[2]) * cluster.extent.z);
    float nearest = max(transform_point(draw.view_from_grid, cluster.center).z - radius, 1e-6);
    float wanted = 2.0 * radius * abs(draw.pose.focal_px.y) / (divisor_at(draw.pose, nearest) * SLICE_PX);
    return 1u << findMSB(wanted < float(LARGE_RASTER_SLICES) ? round_to_int(wanted) | 1 : int(LARGE_RASTER_SLICES));
}

void main() {
    if (unfolded_group() < bucket_size()) {
        Draw draw = begin_bucket_draw(unfolded_group());
        slices = slices_for(draw);
        // A device that takes workgroups in order then finds the idle ones evenly spread.
        slice = (gl_WorkGroupID.z + unfolded_group()) % LARGE_RASTER_SLICES;
        if (slice < slices) draw_cluster(draw);
    }
}
