// Turns triangles into seeds. Positions are in a level's voxels, whose centres are whole numbers.
#include "world/distance_field/seeds.glsl"
#include "world/deformation.glsl"

layout(std430) buffer Work { WorkQueue work; };
// An instance, a cluster's address, and a level and a tile in a byte for each number.
layout(std430) buffer Items { uvec4 items[]; };

mat4x3 voxel_from_local(uint level, ivec3 cell, mat4x3 cell_from_local) {
    mat4x3 m = cell_from_local;
    m[3] += vec3(cell - globals.now.camera_cell) - globals.now.camera_offset - field.levels[level].corner;
    m /= field.levels[level].voxel_size;
    m[3] -= 0.5;
    return m;
}

vec3 to_segment(vec3 start, vec3 end) {
    vec3 along = end - start;
    return start + along * clamp(-dot(start, along) / max(dot(along, along), 1e-20), 0.0, 1.0);
}

// From the origin to the nearest point of a triangle.
vec3 to_triangle(vec3 a, vec3 b, vec3 c, vec3 normal) {
    vec3 sides = normal * mat3(cross(a, b - a), cross(b, c - b), cross(c, a - c));
    if (all(greaterThanEqual(sides, vec3(0)))) return normal * dot(a, normal);
    vec3 nearest = to_segment(a, b), second = to_segment(b, c), third = to_segment(c, a);
    if (dot(second, second) < dot(nearest, nearest)) nearest = second;
    return dot(third, third) < dot(nearest, nearest) ? third : nearest;
}

// `front` is 1, -1 for a mirrored triangle, and 0 for one that has no back.
void seed_triangle(uint level, ivec3 tile, vec3 a, vec3 b, vec3 c, float front) {
    vec3 tile_first = vec3(tile * int(TILE_VOXELS));
    vec3 low = max(ceil(min(a, min(b, c)) - SEED_RADIUS), tile_first);
    vec3 high = min(floor(max(a, max(b, c)) + SEED_RADIUS), tile_first + float(TILE_VOXELS - 1));
    vec3 normal = cross(b - a, c - a), steep = abs(normal);
    if (any(greaterThan(low, high)) || !(dot(normal, normal) > 1e-24)) return;
    normal = normalize(normal);

    // Columns along the axis that is nearest to the normal cross the plane within a few voxels.
    vec3 up = steep.x >= max(steep.y, steep.z) ? vec3(1, 0, 0) : steep.y >= steep.z ? vec3(0, 1, 0) : vec3(0, 0, 1);
    float rise = dot(normal, up), reach = SEED_RADIUS / abs(rise);
    int width = int(dot(high - low, up.yzx)) + 1, columns = width * (int(dot(high - low, up.zxy)) + 1);
    for (int column = 0; column < columns; column++) {
        int row = int((float(column) + 0.5) / float(width));
        vec3 foot = low + up.yzx * float(column - row * width) + up.zxy * float(row);
        float crossing = dot(a - foot, normal) / rise, last = min(crossing + reach, dot(high - low, up));
        for (float height = max(ceil(crossing - reach), 0.0); height <= last; height++) {
            vec3 voxel = foot + up * height, way = to_triangle(a - voxel, b - voxel, c - voxel, normal);
            float distance = length(way);
            if (!(distance <= SEED_RADIUS)) continue;
            float facing = distance > 1e-4 ? -dot(way, normal) / distance : front;
            uint seed = pack_seed(way, distance, front == 0.0 ? abs(facing) : facing * front);
            uint index = seed_index(level, ivec3(voxel));
            if (seed < seeds[index]) atomicMin(seeds[index], seed);
        }
    }
}

// Takes every `stride`th triangle of an item's cluster, from `first` on.
void seed_cluster(uvec4 item, uint first, uint stride) {
    uvec4 place = uvec4(item.z) >> uvec4(0, 8, 16, 24) & 0xff;
    InstanceTransform transform = transforms[item.x];
    mat4x3 m = voxel_from_local(place.w, transform.cell, cell_from_grid(transform));
    uint material = drawn_material(item.x, CLUSTER(item.y).material & MATERIAL_MASK);
    float front = (materials[material].flags & MATERIAL_TWO_SIDED) != 0 ? 0.0 : sign(transform.signed_scale);

    Streams streams = cluster_streams(item.y);
    Deformation deformation = deformation_of(pose_of(instances[item.x]), item.y);
    for (uint triangle = first; triangle < streams.triangle_count; triangle += stride) {
        uvec3 corners = load_triangle(streams, triangle);
        mat3 at;
        [[unroll]] for (uint i = 0; i < 3; i++) at[i] = m * vec4(deformed_position(deformation, streams, corners[i]), 1);
        seed_triangle(place.w, ivec3(place.xyz), at[0], at[1], at[2], is_mirrored(deformation, corners.x) ? -front : front);
    }
}
