// Rebuilds the surface behind a pixel of the visibility buffer.
#include "core/dispatch.glsl"
#include "raster/evaluate.glsl"

mat2x3 edges_of(mat3 corners) {
    return mat2x3(corners[1] - corners[0], corners[2] - corners[0]);
}

mat3 cofactors_of(mat3 m) {
    return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

mat3 with_normal(mat2x3 edges) {
    return mat3(edges[0], edges[1], normalize_or_zero(cross(edges[0], edges[1])));
}

// `edges` are the moved triangle's, and `moved_from_rest` carries directions onto it.
vec4 find_tangent(Draw draw, Hit hit, TextureSlot slot, mat2x3 edges, mat3 moved_from_rest) {
    vec4 tangent = vec4(0);
    if (slot.index != NO_TEXTURE && (draw.streams.counts & CLUSTER_HAS_TANGENTS) != 0) {
        vec4 first = load_tangent(draw.streams, hit.vertices.x);
        mat3 corners = mat3(first.xyz, load_tangent(draw.streams, hit.vertices.y).xyz,
                            load_tangent(draw.streams, hit.vertices.z).xyz);
        if (draw.deformation.pose != 0) {
            [[unroll]] for (uint i = 0; i < 3; i++) corners[i] = skin_matrix(draw.deformation, hit.vertices[i]) * corners[i] / pose_stretch(draw.deformation.pose);
        }
        vec3 at_rest = mat3(cell_from_grid(draw.transform)) * (corners[0] + edges_of(corners) * hit.weights.value);
        tangent = vec4(moved_from_rest * (at_rest / abs(draw.transform.signed_scale)), first.w);
    } else if (slot.index != NO_TEXTURE) {
        vec2 origin = load_uv(draw.streams, slot.uv_set, hit.vertices.x);
        mat2 uv = mat2(load_uv(draw.streams, slot.uv_set, hit.vertices.y) - origin,
                       load_uv(draw.streams, slot.uv_set, hit.vertices.z) - origin);
        float orientation = sign(determinant(uv));
        // Green points to the image's top, against v.
        tangent = vec4(edges * vec2(uv[1].y, -uv[0].y), -1) * orientation;
    }
    if (is_mirrored(draw, hit.vertices.x)) tangent.w = -tangent.w;
    return tangent;
}

// Where the corners of a triangle fall, and their positions and offsets.
vec4[3] project_triangle(Draw draw, uvec3 vertices, out mat3 grid_positions, out mat3 offsets) {
#if defined(HAS_OFFSET) && !SOFTWARE_IDIOMS
    // A hook may be long, so it is compiled once. Its results move up a place, which needs no index.
    offsets = mat3(0);
    [[dont_unroll]] for (uint i = 0; i < 3; i++, vertices = vertices.yzx) {
        offsets = mat3(offsets[1], offsets[2], vertex_offset(draw, vertices.x));
    }
#else
    [[unroll]] for (uint i = 0; i < 3; i++) offsets[i] = vertex_offset(draw, vertices[i]);
#endif
    vec4 corners[3];
    [[unroll]] for (uint i = 0; i < 3; i++) {
        grid_positions[i] = vertex_position(draw, vertices[i]);
        corners[i] = project_vertex(draw, grid_positions[i], offsets[i]);
    }
    return corners;
}

vec4 point_between(vec4 corners[3], vec2 weights) {
    return corners[0] + mat2x4(corners[1] - corners[0], corners[2] - corners[0]) * weights;
}

// The same draw, for a later stage.
Draw afresh(Draw draw, uint stage) {
#if !SOFTWARE_IDIOMS
    draw = begin_draw(afresh(draw.visible_index, stage), draw.material);
#endif
    return draw;
}

Hit find_hit(Draw draw, uint triangle, vec2 pixel) {
    Hit hit;
    hit.vertices = load_triangle(draw.streams, triangle);
    mat3 grid_positions, offsets;
    vec4 corners[3] = project_triangle(draw, hit.vertices, grid_positions, offsets);
    hit.weights = barycentrics(corners, pixel);
    vec4 point = point_between(corners, hit.weights.value);
    hit.pixel = point.xy / max(point.w, 1e-6);
    // The visibility buffer's depth includes the depth offset, which hooks do not see.
    float depth = point.z;

    // The edges from the first corner, in the world before and after offsets, of about unit length.
    mat2x3 rest = mat3(cell_from_grid(draw.transform)) * edges_of(grid_positions);
    float scale = inversesqrt(max(dot(rest[0], rest[0]) + dot(rest[1], rest[1]), 1e-30));
    rest *= scale;
    mat2x3 edges = rest + edges_of(offsets) * scale;
    vec3 face_normal = with_normal(edges)[2] * (is_mirrored(draw, hit.vertices.x) ? -1.0 : 1.0);
    bool two_sided = (materials[draw.material].flags & MATERIAL_TWO_SIDED) != 0;
    bool front_facing = !two_sided || dot(face_normal, ray_direction(draw.pose, pixel)) <= 0.0;
    hit.face_normal = front_facing ? face_normal : -face_normal;

#if defined(IS_SNOW)
    bool has_moved = false;
#elif defined(HAS_OFFSET)
    bool has_moved = draw.hook_weights.x > 0.0;
#else
    bool has_moved = draw.sway.metres > 0.0;
#endif
    // Adjugates stand in for inverses: only directions matter, and the determinants are positive.
    mat3 moved_from_rest = mat3(1), normal_from_rest = mat3(1);
    if (has_moved) {
        moved_from_rest = with_normal(edges) * transpose(cofactors_of(with_normal(rest)));
        normal_from_rest = cofactors_of(with_normal(edges)) * transpose(with_normal(rest));
    }
    hit.tangent = find_tangent(draw, hit, materials[draw.material].slots[SLOT_NORMAL], edges, moved_from_rest);
    hit.coat_tangent = hit.anisotropy_tangent = vec4(0);
#ifdef HAS_CLEARCOAT_NORMAL_TEXTURE
    hit.coat_tangent = find_tangent(draw, hit, material_clearcoat_normal_texture(draw.material), edges, moved_from_rest);
#endif
#ifdef IS_ANISOTROPIC
    hit.anisotropy_tangent = find_tangent(draw, hit, anisotropy_slot(draw.material), edges, moved_from_rest);
#endif

    hit.fragment = hook_fragment(draw, interpolate(draw, hit.vertices, hit.weights), detail_px(), pixel, depth, front_facing);
#ifdef IS_SNOW
    hit.fragment.normal = enter_snow_surface(hit.fragment);
#else
    if (has_moved) hit.fragment.normal = normalize_or_zero(normal_from_rest * hit.fragment.normal);
#endif
    if ((draw.streams.counts & CLUSTER_HAS_NORMALS) == 0 || hit.fragment.normal == vec3(0)) {
        hit.fragment.normal = hit.face_normal;
    }
    return hit;
}

// Pixels from where the point was last frame. Hooks read last frame's globals after.
vec2 motion_px(Draw draw, Hit hit) {
    Draw before = rewind(afresh(draw, 2));
    mat3 grid_positions, offsets;
    vec4 was = point_between(project_triangle(before, hit.vertices, grid_positions, offsets), hit.weights.value);
    // Jitter moves the centre, and is no motion.
    return (hit.pixel - draw.pose.center_px) - (was.xy / max(was.w, 1e-6) - before.pose.center_px);
}
