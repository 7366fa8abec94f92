#version 460
// Lists the points to shade: the hits that have won their slot, and those of sharp reflections. It counts
// them by material, and gives each a visible cluster, from which materials read it as they do a pixel.
#define VISIBLE_WRITABLE
#include "core/prelude.glsl"
#include "raster/visible.glsl"
#include "view/indirect/cache.glsl"
#include "view/indirect/queues.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer Bids { uint64_t bids[]; };
layout(std430) buffer Ranges { PixelRange ranges[]; };
layout(std430) writeonly buffer VisibleClusters { VisibleCluster visible_clusters[]; };

void add_point(uint ray, RayHit hit, vec3 position) {
    uint place, rank;
    ENQUEUE(place, queues.points)
    COUNT_BY_KEY(rank, ranges[hit.material].end, hit.material)
    uvec2 item = pack_item(Item(hit.slot_and_flags & HIT_SLOT_MASK, 0, ray_triangles[hit.triangle].cluster));
    visible_clusters[place] = VisibleCluster(uint[](item.x, item.y), hit.material);
    points[place].position = position;
    points[place].ray = ray;
}

void main() RECONVERGES {
    if (gl_GlobalInvocationID.x >= queues.rays.count) return;
    uint index = ray_list[gl_GlobalInvocationID.x];
    RayHit hit = load_hit(index);
    if (hit.distance < FAR_AWAY) {
        TracedRay ray = load_ray(index);
        vec3 position = ray.origin + ray.direction * hit.distance;
        if (unpack32(bids[slot_of(hit.key)]).x == index) {
            uint rank;
            COUNT_BY_KEY(rank, queues.cells, 0)
            add_point(index, hit, position);
        }
        if ((ray.footing & RAY_IS_SHARP) != 0) add_point(index | POINT_IS_SHARP, hit, position);
    }
}
