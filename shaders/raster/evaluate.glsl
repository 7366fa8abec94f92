// A material's values, textures and `surface` hook at one point of a triangle.
#include "raster/fragment.glsl"

// The triangle that a pixel shows.
struct Hit {
    uvec3 vertices;
    Barycentrics weights;
    // Where the point with those weights falls. Under an impostor that is only near the pixel.
    vec2 pixel;
    // Of the moved triangle, on the side of the eye.
    vec3 face_normal;
    // Where the material has a normal texture: the direction of its u before any transform, and the
    // handedness of its v.
    vec4 tangent;
    // The same for the clear coat's normal texture, and for anisotropy.
    vec4 coat_tangent;
    vec4 anisotropy_tangent;
    Fragment fragment;
};

// Anisotropy follows its own texture, or else the normal texture's UVs, or else the first set.
TextureSlot anisotropy_slot(uint material) {
#ifdef HAS_ANISOTROPY_TEXTURE
    return material_anisotropy_texture(material);
#else
    return TextureSlot(vec4(1, 0, 0, 1), vec2(0), 0, materials[material].slots[SLOT_NORMAL].uv_set);
#endif
}

// The directions of a normal texture's red and green on the front face. `linear` is its transform.
mat2x3 tangent_frame(vec4 tangent, vec3 normal, mat2 linear) {
    vec3 right = tangent.xyz - normal * dot(normal, tangent.xyz), up = cross(normal, right) * tangent.w;
    float orientation = determinant(linear) < 0.0 ? -1.0 : 1.0;
    vec3 red = normalize_or_zero(right * linear[1].y + up * linear[0].y) * orientation;
    return mat2x3(red, cross(normal, red) * (tangent.w * orientation));
}

vec3 bumped_normal(Fragment f, TextureSlot slot, vec4 tangent, float scale) {
    float side = f.front_facing ? 1.0 : -1.0;
    vec3 bump = sample_slot(slot, f).xyz * 2.0 - 1.0;
    return tangent_frame(tangent, f.normal * side, mat2(slot.linear)) * bump.xy * (scale * side) + f.normal * bump.z;
}

// The tangent and the bitangent that anisotropy's direction is given in. A mesh without UVs is brushed
// around its own y axis, as on a lathe.
mat2x3 anisotropy_frame(uint material, Hit hit) {
    vec3 normal = hit.fragment.front_facing ? hit.fragment.normal : -hit.fragment.normal;
    mat2x3 across = tangent_frame(hit.anisotropy_tangent, normal, mat2(anisotropy_slot(material).linear));
    if (across[0] == vec3(0)) {
        mat4 axes = hit.fragment.world_from_local;
        vec3 around = cross(normalize_or_zero(axes[1].xyz), normal);
        around = normalize_or_zero(dot(around, around) > 1e-6 ? around : axes[0].xyz);
        across = mat2x3(around, cross(normal, around));
    }
    return across;
}

// Where a pixel holds some of a mask's holes, it shows the texel that kept it.
vec4 shown_base_color(Draw draw, Fragment f) {
    vec4 color = standard_base_color(draw.material, f);
#ifdef HAS_ALPHA
    bool has_holes = color.a < 0.99 * materials[draw.material].base_color.a * f.color.a;
    if (has_holes && (materials[draw.material].flags & MATERIAL_DITHERED) == 0) {
        vec4 texel = unfiltered_base_color(draw.material, f, globals.noise_index + alpha_layer(draw));
        if (texel.a >= materials[draw.material].alpha_cutoff) color = texel;
    }
#endif
    return color;
}

// Fills in what glTF's extensions add. What a material does not use is a constant.
void read_extensions(inout Surface s, uint m, Hit hit) {
    Fragment f = hit.fragment;
    s.translucency = materials[m].translucency * sample_translucency_texture(m, f).a;
    // Only the factor's black stands for the base colour.
    s.translucency_color = material_translucency_color(m) * max(sample_translucency_color_texture(m, f).rgb, 1e-6);
    s.unlit = material_unlit(m) != 0.0;
    s.ior = material_ior(m);
    s.specular = material_specular(m) * sample_specular_texture(m, f).a;
    s.specular_color = material_specular_color(m) * sample_specular_color_texture(m, f).rgb;
    s.clearcoat = material_clearcoat(m) * sample_clearcoat_texture(m, f).r;
    s.clearcoat_roughness = material_clearcoat_roughness(m) * sample_clearcoat_roughness_texture(m, f).g;
    s.clearcoat_normal = f.normal;
#ifdef HAS_CLEARCOAT_NORMAL_TEXTURE
    s.clearcoat_normal = normalize_or_zero(bumped_normal(f, material_clearcoat_normal_texture(m), hit.coat_tangent, material_clearcoat_normal_scale(m)));
#endif
    s.sheen_color = material_sheen_color(m) * sample_sheen_color_texture(m, f).rgb;
    s.sheen_roughness = material_sheen_roughness(m) * sample_sheen_roughness_texture(m, f).a;
    s.anisotropy = material_anisotropy(m);
    s.anisotropy_rotation = material_anisotropy_rotation(m);
    s.anisotropy_direction = vec3(0);
#ifdef IS_ANISOTROPIC
    vec3 grain = vec3(1, 0, 1);
#ifdef HAS_ANISOTROPY_TEXTURE
    grain = sample_anisotropy_texture(m, f).rgb * vec3(2, 2, 1) - vec3(1, 1, 0);
#endif
    s.anisotropy *= grain.z;
    s.anisotropy_direction = normalize_or_zero(anisotropy_frame(m, hit) * grain.xy);
#endif
    s.iridescence = material_iridescence(m) * sample_iridescence_texture(m, f).r;
    s.iridescence_ior = material_iridescence_ior(m);
    s.iridescence_thickness = mix(material_iridescence_thickness_min(m), material_iridescence_thickness_max(m), sample_iridescence_thickness_texture(m, f).g);
    s.transmission = material_transmission(m) * sample_transmission_texture(m, f).r;
    s.thickness = material_thickness(m) * sample_thickness_texture(m, f).g;
    s.attenuation_color = material_attenuation_color(m);
    s.attenuation_distance = material_attenuation_distance(m);
    s.dispersion = material_dispersion(m);
}

// In the result, `anisotropy_direction` has been turned by `anisotropy_rotation`.
Surface evaluate_surface(Draw draw, Hit hit) {
    MaterialInfo material = materials[draw.material];
    Fragment f = hit.fragment;
    vec4 metallic_roughness = sample_slot(material.slots[SLOT_METALLIC_ROUGHNESS], f);
    Surface s;
    vec4 color = shown_base_color(draw, f);
    s.base_color = color.rgb;
    s.alpha = color.a;
    s.metallic = material.metallic * metallic_roughness.b;
    s.roughness = material.roughness * metallic_roughness.g;
    s.emissive = material.emissive * sample_slot(material.slots[SLOT_EMISSIVE], f).rgb;
    s.occlusion = mix(1.0, sample_slot(material.slots[SLOT_OCCLUSION], f).r, material.occlusion_strength);
    s.normal = f.normal;
    if (material.slots[SLOT_NORMAL].index != NO_TEXTURE) {
        s.normal = bumped_normal(f, material.slots[SLOT_NORMAL], hit.tangent, material.normal_scale);
    }
    s.normal = normalize_or_zero(s.normal);
    read_extensions(s, draw.material, hit);
#ifdef HAS_SURFACE
    surface(f, s);
    s.normal = normalize_or_zero(s.normal);
#endif
#ifdef IS_ANISOTROPIC
    mat2x3 across = anisotropy_frame(draw.material, hit);
    vec3 along = s.anisotropy_direction, aside = cross(cross(across[0], across[1]), along);
    float turn = radians(mod(s.anisotropy_rotation, 360.0) - 180.0);
    s.anisotropy_direction = normalize_or_zero(-along * cos(turn) - aside * sin(turn));
#endif
    return s;
}

// `thickness` is in the mesh's units, which an instance may stretch along the normal.
float thickness_in_metres(Draw draw, vec3 normal, Surface s) {
    float scale = length(normal * mat3(cell_from_grid(draw.transform))) / meshes[draw.info.mesh].grid_step;
    return min(s.thickness * scale, 1e4);
}
