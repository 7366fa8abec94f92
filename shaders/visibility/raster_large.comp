#version 460
// Draws triangles of any size in compute, for devices with little graphics hardware. A cluster gets
// LARGE_RASTER_SLICES workgroups, which take turns at the screen's rows of tiles; a thread is a pixel.
//
// Nothing is cut into polygons. An edge that runs behind the eye or far off screen becomes a line
// from its homogeneous ends, and the near plane is tested at each pixel.
#include "common/prelude.glsl"
#include "visibility/raster.glsl"

const int TILE = 8;
layout(local_size_x = TILE, local_size_y = TILE) in;

layout(std430) readonly buffer DrawnRects { vec4 drawn_rects[]; };

shared vec4 projected[MAX_CLUSTER_VERTICES];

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

void draw_triangle(Draw draw, uint triangle) {
    uvec3 vertices = wound_triangle(draw, triangle);
    vec4 a = projected[vertices.x], b = projected[vertices.y], c = projected[vertices.z];
    ivec2 size = ivec2(views[draw.view].region.size);
    if (is_outside(a, b, c, vec2(size), draw.pose.near)) return;

#ifdef TARGET_PAGES
    ivec2 first = ivec2(drawn_rects[draw.view].xy), last = ivec2(drawn_rects[draw.view].zw) - 1;
#else
    ivec2 first = ivec2(0), last = size - 1;
#endif
    bool all_snap = can_snap(a) && can_snap(b) && can_snap(c);
    if (all_snap) {
        first = max(first, (min(snap(a), min(snap(b), snap(c))) + SUBPIXELS - 1) >> SUBPIXEL_BITS);
        last = min(last, max(snap(a), max(snap(b), snap(c))) >> SUBPIXEL_BITS);
    }
    int top = (first.y / TILE + int((gl_WorkGroupID.z - first.y / TILE) % LARGE_RASTER_SLICES)) * TILE;
    if (top > last.y || first.x > last.x) return;

    Edge edges[3] = Edge[](edge_through(b, c), edge_through(c, a), edge_through(a, b));
    float area = all_snap ? float(edge_value(edges[0], snap(a))) : dot(a.xyw, cross(c.xyw - a.xyw, b.xyw - a.xyw));
    bool front_facing = area > 0.0;
    if (!front_facing && (TWO_SIDED == 0 || area == 0.0)) return;
    [[unroll]] for (uint i = 0; i < 3; i++) {
        if (!front_facing) edges[i] = Edge(-edges[i].slope, -edges[i].constant);
        bool top_or_left = edges[i].slope.x > 0 || (edges[i].slope.x == 0 && edges[i].slope.y > 0);
        if (!top_or_left) edges[i].constant--;
    }

    PixelSource source = pixel_source(draw, vertices, a, b, c);
    for (; top <= last.y; top += TILE * int(LARGE_RASTER_SLICES)) {
        vec2 span = vec2(first.x, last.x);
        [[unroll]] for (uint i = 0; i < 3; i++) narrow(span, edges[i], top);
        ivec2 pixel = ivec2(int(min(span.x, float(size.x))), top) + ivec2(gl_LocalInvocationID.xy);
        for (; float(pixel.x) <= span.y && pixel.y <= last.y; pixel.x += TILE) {
            ivec2 center = pixel * SUBPIXELS;
            if ((edge_value(edges[0], center) | edge_value(edges[1], center) | edge_value(edges[2], center)) < 0l) continue;
            float depth = a.z + dot(barycentrics(source.corners, vec2(pixel) + 0.5).value, vec2(b.z, c.z) - a.z);
            if (depth >= draw.pose.near) draw_pixel(draw, triangle, front_facing, source, uvec2(pixel), depth);
        }
    }
}

void main() {
    if (unfolded_group() >= bucket_size()) return;
    Draw draw = begin_bucket_draw(unfolded_group());
    for (uint vertex = gl_LocalInvocationIndex; vertex < draw.streams.vertex_count; vertex += TILE * TILE) {
        projected[vertex] = project_vertex(draw, vertex);
    }
    barrier();
    for (uint triangle = 0; triangle < draw.streams.triangle_count; triangle++) draw_triangle(draw, triangle);
}
