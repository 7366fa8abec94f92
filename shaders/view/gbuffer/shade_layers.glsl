// The part of shading that only a transparent material has. Its one program serves both its opaque
// pixels and its layers.
#include "view/gbuffer/layers.glsl"

// That of the layer that this thread shades, if it is one.
uint shaded_slot = NO_SLOT;

#ifdef TRANSMITS
// The most that the vertices' normals turn along an edge, in radians a metre.
float curvature_at(Draw draw, uvec3 vertices) {
    float most = 0.0;
    if ((draw.streams.counts & CLUSTER_HAS_NORMALS) != 0) {
        mat3 normals, positions;
        [[unroll]] for (uint i = 0; i < 3; i++) {
            normals[i] = vertex_normal(draw, vertices[i]);
            positions[i] = mat3(cell_from_grid(draw.transform)) * vertex_position(draw, vertices[i]);
        }
        [[unroll]] for (uint i = 0; i < 3; i++) {
            uint next = (i + 1) % 3;
            most = max(most, distance(normals[i], normals[next]) / max(distance(positions[i], positions[next]), 1e-9));
        }
    }
    return most;
}

// The far side of a body is not known. It is taken to mirror the near side: a flat body is a slab, and
// one that is as curved as it is thick is a ball.
Passage find_passage(Draw draw, Hit hit, Surface s) {
    float ior = s.ior >= 1.0 ? min(s.ior, 10.0) : 1.0, roughness = min(at_least(s.roughness, 0.0), 1.0);
    // Two surfaces each turn a ray by `ior - 1` times their slope, whose median is GGX's alpha.
    Passage passage = Passage(vec3(0), vec3(0), 0.0, 1.2 * min(ior - 1.0, 1.0) * roughness * roughness);
    if (s.thickness > 0.0 && hit.fragment.front_facing) {
        float metres = thickness_in_metres(draw, hit.face_normal, s);
        vec3 ray = ray_direction(draw.pose, hit.fragment.pixel), normal = without_nan(s.normal);
        normal = normalize(normal - ray * max(dot(normal, ray) + 0.02, 0.0));
        vec3 inner = refract(ray, normal, 1.0 / ior);
        float cosine = -dot(inner, normal);
        float roundness = smoothstep(0.1, 0.9, 0.5 * metres * curvature_at(draw, hit.vertices));
        passage.inside = inner * metres * mix(1.0 / max(cosine, 0.2), cosine, roundness);
        vec3 far_normal = normalize_or_zero(mix(-normal, normal + 2.0 * cosine * inner, roundness));
        vec3 outer = refract(inner, -far_normal, ior);
        if (roundness > 0.0 && outer != vec3(0)) passage.turn = outer - ray;
        // glTF's dispersion is 20 over Abbe's number. A slab's shift follows the index less at a slant.
        float outer_cosine = -dot(ray, normal), along = ior * cosine;
        float of_slab = ior * outer_cosine * (along + outer_cosine) / (along * along * (ior + 1.0));
        passage.dispersion = min(at_least(s.dispersion, 0.0) * 0.025 * mix(of_slab, 1.0 / ior, roundness), 0.5);
    }
    return passage;
}

void store_glass(Draw draw, Hit hit, Surface s) {
    Passage passage = find_passage(draw, hit, s);
    float distances = min(length(passage.inside) / at_least(s.attenuation_distance, 1e-6), 1e6);
    layer_tints[shaded_slot] = pack_tint(exp2(log2(max(as_shares(s.attenuation_color), 1e-20)) * distances));
    layer_passages[shaded_slot] = pack_halves(vec4(passage.inside, passage.dispersion), vec4(passage.turn, passage.spread));
}
#endif

void store_layer(Draw draw, Hit hit, Surface s, float simplified) {
    bool uses_alpha = (materials[draw.material].flags & (MATERIAL_BLENDS | MATERIAL_ADDS)) != 0;
    layer_alphas[shaded_slot] = uses_alpha ? faded_alpha(draw, s.alpha) : 1.0;
#ifdef TRANSMITS
    store_glass(draw, hit, s);
    // A body tints light once, where the eye's ray enters it.
    if (s.thickness > 0.0 && !hit.fragment.front_facing) s.base_color = mix(s.base_color, vec3(1), s.transmission * (1.0 - s.metallic));
#endif
    layer_records[shaded_slot] = pack_point(point_of(s, hit.face_normal, simplified));
#ifdef HAS_LOBES
    PackedLobes lobes = pack_lobes(lobes_of(s));
    layer_lobes[shaded_slot] = lobes.first;
    if (has_second_half(lobes.first)) layer_more_lobes[shaded_slot] = lobes.second;
#endif
}
