// A volume's medium at a point, after its texture and its hook.
#include "world/distance_field/field.glsl"
#include "view/fog/grid.glsl"
#include "world/materials/hook_api.glsl"
#include "view/fog/medium_api.glsl"
// Defines HAS_MEDIUM and `load_params`.
#include "generated/material.glsl"

// The workgroup's job.
uint volume;

// Sets the globals that hooks read.
void begin_volume() {
    current_volume = volume;
    frame = Frame(globals.now.sun_direction, vec3(globals.now.camera_cell) + globals.now.camera_offset, globals.now.index);
    load_params(volumes[volume].params, 0);
}

// `size` is the width of the cell that the point stands for.
Medium medium_at(vec3 local, float size, float jitter) {
    Medium m = Medium(volumes[volume].albedo, volumes[volume].extinction, volumes[volume].emissive);
    vec3 volume_size = 2.0 * volumes[volume].half_size, uvw = 0.5 + local * vec3(1, -1, 1) / volume_size;
    if (volumes[volume].texture != NO_TEXTURE) {
        float level = max(log2(0.5 * size / volumes[volume].texel_size), 0.0);
        m.extinction *= sample_texture_lod(Texture3D(volumes[volume].texture), uvw, level).r;
    }
#ifdef HAS_MEDIUM
    vec3 from_eye = from_volume(volume, local);
    medium(Froxel(frame.camera_position + from_eye, from_eye, local, uvw, volume_size, size, globals.now.time, jitter), m);
#endif
    // One NaN in the history would spread over the screen. Bits are tested, since a compiler may
    // assume that no float is one.
    uvec3 largest = max(floatBitsToUint(m.albedo) << 1, floatBitsToUint(m.emissive) << 1);
    if (max(max(largest.x, largest.y), max(largest.z, floatBitsToUint(m.extinction) << 1)) > 0xff000000) {
        return Medium(vec3(0), 0.0, vec3(0));
    }
    return Medium(clamp(m.albedo, 0.0, 1.0), clamp(m.extinction, 0.0, HALF_MAX), clamp(m.emissive, 0.0, FAR_AWAY));
}
