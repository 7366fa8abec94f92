#version 460
// Draws clusters of small triangles that lie beyond the near plane. A workgroup takes a cluster,
// and a thread a whole triangle: hardware would spend a quad of pixels on each.
#include "common/prelude.glsl"
#include "visibility/raster.glsl"

layout(local_size_x = RASTER_GROUP_SIZE) in;

shared ivec2 snapped[MAX_CLUSTER_VERTICES];
// What is linear on the screen: the reciprocal of the depth in perspective, else the depth.
shared float depth_terms[MAX_CLUSTER_VERTICES];

// Its own inverse.
float depth_term(Pose pose, float depth) {
    return pose.perspective != 0 ? 1.0 / depth : depth;
}

vec4 projected_corner(Pose pose, ivec2 position, float term) {
    float depth = depth_term(pose, term), w = divisor_at(pose, depth);
    return vec4(unsnap(position) * w, depth, w);
}

void draw_triangle(Draw draw, uint triangle) {
    uvec3 vertices = wound_triangle(draw, triangle);
    ivec2 a = snapped[vertices.x], b = snapped[vertices.y], c = snapped[vertices.z];
    int area = (b.y - a.y) * (c.x - a.x) - (b.x - a.x) * (c.y - a.y);
    ivec2 first = max((min(a, min(b, c)) + SUBPIXELS - 1) >> SUBPIXEL_BITS, 0);
    ivec2 last = min(max(a, max(b, c)) >> SUBPIXEL_BITS, ivec2(views[draw.view].region.size) - 1);
    if ((TWO_SIDED != 0 ? area == 0 : area <= 0) || any(greaterThan(first, last))) return;

    // Component i belongs to the edge opposite corner i, and is positive on that corner's side.
    bool front_facing = TWO_SIDED == 0 || area > 0;
    ivec3 x = ivec3(a.x, b.x, c.x) - first.x * SUBPIXELS, y = ivec3(a.y, b.y, c.y) - first.y * SUBPIXELS;
    ivec3 step_x = front_facing ? y.zxy - y.yzx : y.yzx - y.zxy;
    ivec3 step_y = front_facing ? x.yzx - x.zxy : x.zxy - x.yzx;
    // The top-left rule: a centre that lies exactly on any other edge is outside.
    ivec3 bias = min(step_x * 2 + sign(step_y) - 1, 0) >> 31;
    ivec3 row = bias - step_x * x.yzx - step_y * y.yzx;
    step_x *= SUBPIXELS;
    step_y *= SUBPIXELS;

    vec3 terms = vec3(depth_terms[vertices.x], depth_terms[vertices.y], depth_terms[vertices.z]);
    vec2 term_slopes = (terms.yz - terms.x) / float(abs(area));
    PixelSource source = pixel_source(draw, vertices, projected_corner(draw.pose, a, terms.x),
                                      projected_corner(draw.pose, b, terms.y), projected_corner(draw.pose, c, terms.z));

    ivec2 pixel = first;
    ivec3 edges = row;
    while (true) {
        // Every thread first finds a covered pixel, so that they run the pixel function together.
        ivec2 found;
        ivec3 found_edges = ivec3(-1);
        while (pixel.y <= last.y && (found_edges.x | found_edges.y | found_edges.z) < 0) {
            found = pixel;
            found_edges = edges;
            bool wraps = pixel.x == last.x;
            row = wraps ? row + step_y : row;
            edges = wraps ? row : edges + step_x;
            pixel = wraps ? ivec2(first.x, pixel.y + 1) : ivec2(pixel.x + 1, pixel.y);
        }
        if ((found_edges.x | found_edges.y | found_edges.z) < 0) break;
        float depth = depth_term(draw.pose, terms.x + dot(term_slopes, vec2(found_edges.yz - bias.yz)));
        draw_pixel(draw, triangle, front_facing, source, uvec2(found), depth);
    }
}

void main() {
    if (unfolded_group() >= bucket_size()) return;
    Draw draw = begin_bucket_draw(unfolded_group());
    for (uint vertex = gl_LocalInvocationIndex; vertex < draw.streams.vertex_count; vertex += RASTER_GROUP_SIZE) {
        vec4 projected = project_vertex(draw, vertex);
        snapped[vertex] = snap(projected);
        depth_terms[vertex] = depth_term(draw.pose, projected.z);
    }
    barrier();
    for (uint triangle = gl_LocalInvocationIndex; triangle < draw.streams.triangle_count; triangle += RASTER_GROUP_SIZE) {
        draw_triangle(draw, triangle);
    }
}
