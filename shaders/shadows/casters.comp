#version 460
// Compares each mesh of each instance with what it was a frame ago, and lists where shadows change.
// Only the device knows all of it, since hooks and cull distances follow the camera.
#include "core/prelude.glsl"
#include "core/dispatch.glsl"
#include "world/deformation.glsl"
#include "world/wind.glsl"
#include "world/trails/revisions.glsl"
#define MEMORY_ACCESS
#include "shadows/pool.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) readonly buffer MeshMaterials { uint mesh_materials[]; };
layout(std430) buffer Casters { Caster casters[]; };
layout(std430) buffer Layers { uint layers[]; };
layout(std430) writeonly buffer Changes { ShadowChange changes[]; };
layout(push_constant) uniform Constants { CasterConstants constants; };

const uint STILL = 1u << LAYER_STILL, MOVING = 1u << LAYER_MOVING;

// Every step is reversible, so a change of one word always shows.
void mix_in(inout uint hash, uint word) {
    hash = (hash ^ word) * 2654435769u;
    hash ^= hash >> 15;
}

void mix_in(inout uint hash, vec4 values) {
    [[unroll]] for (uint i = 0; i < 4; i++) mix_in(hash, floatBitsToUint(values[i]));
}

// Mixes in the hooks that are on, and returns the `READS_` bits of what they read. What a transparent
// material lets through counts as part of its mask.
uint mix_in_material(inout uint hash, uint slot, uint material, vec3 weights) {
    uint flags = materials[material].flags, reads = 0;
    [[unroll]] for (uint hook = 0; hook < 3; hook++) {
        bool is_on = (flags & MATERIAL_OFFSET << hook) != 0 && weights[hook] != 0.0;
        if (!is_on && (hook != 1 || (flags & MATERIAL_ALWAYS_TRANSPARENT) == 0)) continue;
        mix_in(hash, materials[material].hook_hashes[hook]);
        mix_in(hash, floatBitsToUint(weights[hook]));
        reads |= materials[material].hook_reads >> 8 * hook & 0xff;
    }
    if ((flags & MATERIAL_TRANSMITS) != 0) mix_in(hash, vec4(instance_tint(slot), 0));
    return reads;
}

// A caster's wind in one frame: its direction along X and Z times its `sway_metres`, and the time.
vec3 wind_in(FrameState state, InstanceTransform transform, InstanceInfo info) {
    float sway = sway_metres(state, transform, info, hook_weights(state, transform.cell, info).x);
    precise vec3 wind = sway > 0.0 ? vec3(state.wind_direction * sway, state.time) : vec3(0);
    return wind;
}

uint with_wind(uint pose, vec3 wind, InstanceInfo info) {
    if (wind != vec3(0)) mix_in(pose, vec4(wind, uintBitsToFloat(info.deformation)));
    return pose;
}

// `drift` is the metres that it has moved since `old_pose` if wind alone has moved it, and else 0.
Caster describe(uint slot, uint old_pose, out bool is_animated, out float drift) {
    InstanceTransform transform = transforms[slot];
    InstanceInfo info = instances[slot];
    MeshInfo mesh = meshes[info.mesh];
    vec3 weights = has_hooks_or_wind() ? hook_weights(globals.now, transform.cell, info) : vec3(0);
    // Each form of a dynamic mesh has another index than the one before.
    uint shape = info.id, pose = info.mesh, reads = 0;
    mix_in(shape, mesh.revision);
    mix_in(shape, info.material_and_flags >> INSTANCE_MASK_SHIFT);
    [[unroll]] for (uint i = 0; i < 3; i++) {
        mix_in(pose, transform.rows[i]);
        mix_in(pose, uint(transform.cell[i]));
    }

    if (pose_of(info) != 0) mix_in(pose, load_mesh_pose(pose_of(info)).revision);

    uint replacing = (info.material_and_flags & INSTANCE_HAS_PALETTE) == 0 ? info.material_and_flags & MATERIAL_MASK : NO_MATERIAL;
    float margin = 0.0;
    for (uint i = 0; i < (replacing == NO_MATERIAL ? mesh.material_count : 1); i++) {
        uint material = replacing == NO_MATERIAL ? drawn_material(slot, mesh_materials[mesh.first_material + i]) : replacing;
        reads |= mix_in_material(pose, slot, material, weights);
        margin = max(margin, materials[material].max_offset * weights.x);
    }
    float sway = sway_metres(globals.now, transform, info, weights.x);
    margin += sway * mesh.wind.reach;
    if (reads != 0) {
        FrameState now = globals.now;
        if ((reads & READS_TERRAIN) != 0) mix_in(pose, globals.terrain.revision);
        if ((reads & READS_TIME) != 0) mix_in(pose, floatBitsToUint(now.time));
        if ((reads & READS_FRAME_INDEX) != 0) mix_in(pose, now.index);
        if ((reads & READS_INSTANCE_DATA) != 0) mix_in(pose, info.data);
        if ((reads & READS_CAMERA) != 0) mix_in(pose, vec4(vec3(now.camera_cell) + now.camera_offset, 0));
        if ((reads & READS_SUN) != 0) mix_in(pose, vec4(now.sun_direction, 0));
    }
    is_animated = sway > 0.0 || (reads & (READS_TIME | READS_FRAME_INDEX)) != 0;

    mat4x3 from_grid = cell_from_grid(transform);
    GridBox box = mesh_box(pose_of(info), mesh);
    vec3 extent = mat3(abs(from_grid[0]), abs(from_grid[1]), abs(from_grid[2])) * box.extent + margin;
    vec3 center = from_grid * vec4(box.center, 1);
    if ((reads & READS_TRAILS) != 0) mix_in(pose, trail_revision_under(transform.cell.xz, center.xz, extent.xz));
    drift = 0.0;
#ifdef HAS_WIND
    vec3 wind = wind_in(globals.now, transform, info), last_wind = wind_in(globals.before, transform, info);
    if (with_wind(pose, last_wind, info) == old_pose) {
        drift = distance(wind.xy, last_wind.xy) * mesh.wind.reach + sway * mesh.wind.speed * abs(globals.now.time - globals.before.time);
    }
    pose = with_wind(pose, wind, info);
#endif
    return Caster(transform.cell, shape, center, pose, extent, globals.now.index);
}

// The part of a caster in which pages of its mesh came or went.
Caster streamed_part(uint slot, Caster whole) {
    if (pose_of(instances[slot]) != 0) return whole;
    MeshInfo mesh = meshes[instances[slot].mesh];
    mat4x3 from_grid = cell_from_grid(transforms[slot]);
    whole.center = from_grid * vec4(mesh.streamed_center, 1);
    whole.extent -= mat3(abs(from_grid[0]), abs(from_grid[1]), abs(from_grid[2])) * (mesh.extent - mesh.streamed_extent);
    return whole;
}

void flag_pages(Caster caster, uint flags, float drift) {
    uint position = atomicAdd(shadow_state.changes, 1);
    if (position < MAX_CHANGES) {
        changes[position] = ShadowChange(caster.cell, flags, caster.center, drift, caster.extent, 0);
    } else {
        if (drift > 0.0) flags |= MOVING * PAGE_DIRTY;
        if ((shadow_state.everywhere & flags) != flags) atomicOr(shadow_state.everywhere, flags);
    }
}

// Going back to the still layer redraws pages, which pays only while other casters keep moving.
bool has_come_to_rest(Caster old) {
    uint last_frame = globals.now.index - 1;
    return globals.now.index - old.changed_frame > REST_FRAMES && busy_frames[last_frame & 1] == last_frame;
}

bool sways(uint slot) {
    InstanceTransform transform = transforms[slot];
    InstanceInfo info = instances[slot];
    return sway_metres(globals.now, transform, info, hook_weights(globals.now, transform.cell, info).x) > 0.0;
}

void main() {
    uint slot = unfolded_group() * LIST_GROUP_SIZE + gl_LocalInvocationIndex;
    if (slot >= constants.slot_count) return;
    uint old_layer = slot < constants.known_slots ? layers[slot] : 0, layer = 0;
    if (old_layer == STILL && (constants.assets_changed | globals.any_raster_hooks) == 0 && !changed_this_frame(slot)
        && instances[slot].cull_distance >= FAR_AWAY && !sways(slot)) {
        return;
    }

    Caster old, caster;
    if (old_layer != 0) old = casters[slot];
    bool differs = true;
    float drift = 0.0;
    if ((instances[slot].material_and_flags & INSTANCE_CASTS_SHADOW) != 0 && !is_beyond_cull_distance(slot)) {
        bool is_animated;
        caster = describe(slot, old_layer != 0 ? old.pose : 0, is_animated, drift);
        bool is_same_shape = old_layer != 0 && caster.shape == old.shape;
        bool has_moved = is_same_shape && caster.pose != old.pose;
        bool stays_moving = old_layer == MOVING && !has_come_to_rest(old);
        layer = is_animated || has_moved || stays_moving ? MOVING : STILL;
        differs = !is_same_shape || has_moved || layer != old_layer;
        if (has_moved) busy_frames[globals.now.index & 1] = globals.now.index;
        if (differs) casters[slot] = caster;
        // Each page decides for itself when that adds up to a change.
        if (!is_same_shape || layer != old_layer) drift = 0.0;
        if (drift > 0.0) differs = false;
    }
    if (differs) layers[slot] = layer;

    if (differs && old_layer != 0) flag_pages(old, old_layer * PAGE_DIRTY, 0.0);
    if (!differs && constants.assets_changed != 0 && meshes[instances[slot].mesh].streamed_frame == globals.now.index) {
        flag_pages(streamed_part(slot, caster), layer * PAGE_DIRTY, 0.0);
    }
    uint flags = (differs ? layer * PAGE_DIRTY : 0) | (layer == MOVING ? PAGE_HAS_MOVING : 0);
    if (drift > 0.0) caster.extent = max(caster.extent, old.extent);
    if (flags != 0) flag_pages(caster, flags, drift);
    if (layer == MOVING && shadow_state.has_moving_casters == 0) atomicOr(shadow_state.has_moving_casters, 1);
}
