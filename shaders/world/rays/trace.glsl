// Traces a ray to the first surface that stops it. Both tracers take every triangle for opaque, so a ray
// that passes one starts again behind it.
#include "core/noise.glsl"
#include "world/geometry.glsl"
#include "world/materials/hook_api.glsl"
#include "world/rays/scene.glsl"
#ifdef RAY_QUERIES
#include "world/rays/query.glsl"
#else
#include "world/rays/walk.glsl"
#endif

// So many surfaces in a row stop any ray.
const uint MAX_PASSES = 12;

// The shader that includes this defines it: the chance that a ray passes a material, beyond what the
// alpha of its base colour says.
float clear_share(uint material, uint flags);

// The surface that a ray starts from, as the camera draws it.
struct Footing {
    // Zero for a ray that starts in the air, or on the ray scene's own surface.
    vec3 normal;
    // How far it may be from the source triangles, in metres.
    float error;
    // Whether the ray has gone into a body that lay too near, and has yet to come out.
    bool is_inside;
};

const Footing NO_FOOTING = Footing(vec3(0), 0.0, false);

// The surface at a contact.
struct Landing {
    Contact contact;
    uint slot;
    uint material;
    // Of the triangle, on the side that the ray comes from.
    vec3 normal;
    bool is_front;
};

float standard_alpha(uint material, RayTriangle triangle, vec2 weights) {
    Streams streams = cluster_streams(triangle.cluster);
    uvec3 vertices = load_triangle(streams, triangle.index_and_material & 0xffff);
    TextureSlot slot = materials[material].slots[SLOT_BASE_COLOR];
    vec3 sum = vec3(0), shares = vec3(1.0 - weights.x - weights.y, weights);
    [[unroll]] for (uint i = 0; i < 3; i++) {
        sum += vec3(load_uv(streams, slot.uv_set, vertices[i]), load_color(streams, vertices[i]).a) * shares[i];
    }
    float alpha = materials[material].base_color.a * sum.z;
    if (slot.index != NO_TEXTURE) alpha *= sample_texture_lod(Texture2D(slot.index), mat2(slot.linear) * sum.xy + slot.translation, 0.0).a;
    return alpha;
}

// Fills in a landing whose contact is known, and returns whether the ray ends there.
bool stops_at(inout Landing landing, vec3 direction, inout Footing footing, uint seed) {
    Contact contact = landing.contact;
    RayTriangle triangle = load_ray_triangle(contact.triangle);
    vec3 in_grid = normalize_or_zero(cross(triangle.second - triangle.first, triangle.third - triangle.first));
    vec3 normal = mat3(load_leaf_rows(contact.leaf)) * in_grid;
    float metres_per_step = inversesqrt(max(dot(normal, normal), 1e-36)), leaving = dot(normal, direction) * metres_per_step;
    landing.is_front = leaving < 0.0;
    landing.normal = normal * (landing.is_front ? metres_per_step : -metres_per_step);
    landing.slot = ray_instances[contact.leaf].slot;
    landing.material = drawn_material(landing.slot, triangle.index_and_material >> 16);

    // A ray may start under this form of its own surface, which has another error and no offset.
    float height = contact.distance * abs(leaving), tolerance = 1.5 * triangle.error * metres_per_step + (landing.is_front ? 0.0 : footing.error);
    bool is_too_near = dot(landing.normal, footing.normal) < -0.5 && height < tolerance
        || !landing.is_front && footing.normal != vec3(0) && height < materials[landing.material].max_offset;
    float stopping = float(!is_too_near && (landing.is_front || !footing.is_inside));
    footing.is_inside = is_too_near && landing.is_front && (materials[landing.material].flags & MATERIAL_TWO_SIDED) == 0;
    uint flags = materials[landing.material].flags;
    if ((flags & (MATERIAL_MASKED | MATERIAL_TRANSPARENT)) != 0) {
        stopping *= 1.0 - clear_share(landing.material, flags);
        if ((flags & (MATERIAL_ALPHA | MATERIAL_HOOKED_OPACITY)) == MATERIAL_ALPHA) {
            float alpha = standard_alpha(landing.material, triangle, contact.weights);
            stopping *= (flags & (MATERIAL_TRANSPARENT | MATERIAL_DITHERED)) != 0 ? alpha : float(alpha >= materials[landing.material].alpha_cutoff);
        }
    }
    // The lot does not depend on the order in which a tracer keeps or meets triangles.
    vec3 middle = triangle.first + triangle.second + triangle.third;
    return unit_float(hash(uvec4(floatBitsToUint(middle), seed + landing.slot))) < stopping;
}

// With `takes_any`, the landing need not be the nearest.
Landing trace(vec3 origin, vec3 direction, float reach, Footing footing, uint mask, bool takes_any, uint seed) {
    Landing landing = Landing(Contact(0.0, NO_LEAF, 0, vec2(0)), 0, 0, vec3(0), false);
    float from = 0.0;
    for (uint passes = 0;; passes++) {
        landing.contact = find_contact(origin, direction, vec2(from, reach), mask, takes_any);
        if (landing.contact.leaf == NO_LEAF || stops_at(landing, direction, footing, seed) || passes == MAX_PASSES) break;
        from = takes_any ? 0.0 : landing.contact.distance * 1.00001;
        takes_any = false;
    }
    return landing;
}
