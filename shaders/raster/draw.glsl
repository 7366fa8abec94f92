// A visible cluster's vertices, with its material's vertex hooks applied. Every raster path and
// shading go through here, so they agree on where a surface is.
#ifndef RASTER_DRAW
#define RASTER_DRAW

#include "world/materials/hook_api.glsl"
// The material's parameters and hooks; defines HAS_OFFSET and its like, and `load_params`.
#include "generated/material.glsl"
#include "world/deformation.glsl"
#include "world/wind.glsl"
#include "raster/visible.glsl"

#if defined(HAS_OFFSET) || defined(HAS_WIND)
#define MOVES_VERTICES
#endif

// A visible cluster at one moment. Whatever a program does not use is compiled away.
struct Draw {
    uint visible_index;
    uint view;
    uint material;
    Streams streams;
    FrameState state;
    Pose pose;
    InstanceTransform transform;
    InstanceInfo info;
    mat4x3 view_from_grid;
    vec3 hook_weights;
    Sway sway;
    Deformation deformation;
};

// Sets the globals that hooks read.
void enter_frame(FrameState state, uint params_address) {
    frame = Frame(state.sun_direction, vec3(state.camera_cell) + state.camera_offset, state.index);
    load_params(params_address, state.scene_params);
}

void set_frame_state(inout Draw draw, uint params_address) {
    draw.view_from_grid = view_from_grid(draw.pose, draw.transform);
    draw.hook_weights = hook_weights(draw.state, draw.transform.cell, draw.info);
    draw.sway = sway_at(draw.state, draw.transform, draw.info, draw.hook_weights.x);
    draw.deformation = deformation_of(pose_of(draw.info), visible_item(draw.visible_index).index);
    enter_frame(draw.state, params_address);
}

// Also sets the globals that hooks read.
Draw begin_draw(uint visible_index, uint material) {
    Item visible = visible_item(visible_index);
    Draw draw;
    draw.visible_index = visible_index;
    draw.view = visible.view;
    draw.material = material;
    draw.streams = cluster_streams(visible.index);
    draw.state = globals.now;
    draw.pose = views[draw.view].pose;
    draw.transform = load_transform(visible.instance);
    draw.info = instances[visible.instance];
    set_frame_state(draw, materials[material].params);
#ifdef TARGET_PAGES
    if ((draw.info.material_and_flags & INSTANCE_HAS_POSE_TIME) != 0) draw.state.time = draw.info.pose_time;
#endif
    return draw;
}

Draw begin_draw(uint visible_index) {
    return begin_draw(visible_index, visible_material(visible_index));
}

// The same cluster one frame ago. Hooks read that frame's globals from here on.
Draw rewind(Draw draw) {
    uint instance = visible_item(draw.visible_index).instance;
    draw.state = globals.before;
    draw.pose = views[draw.view].previous_pose;
    draw.transform = previous_transform(instance, draw.transform);
#ifdef DYNAMIC_MESHES
    if (previous_info(instance).mesh != draw.info.mesh) draw.streams.positions = earlier_positions(draw.streams);
#endif
    draw.info = previous_info(instance);
    set_frame_state(draw, materials[draw.material].previous_params);
    return draw;
}

mat4 hook_world_from_local(Draw draw) {
    MeshInfo mesh = meshes[draw.info.mesh];
    mat4x3 from_grid = cell_from_grid(draw.transform);
    mat3 linear = mat3(from_grid) / mesh.grid_step;
    mat4 result = mat4(linear);
    result[3].xyz = vec3(draw.transform.cell) + (from_grid[3] - linear * mesh.grid_origin);
    return result;
}

vec3 local_position(Draw draw, vec3 grid_position) {
    return meshes[draw.info.mesh].grid_origin + grid_position * meshes[draw.info.mesh].grid_step;
}

// In the grid, after morph targets and the skin.
vec3 vertex_position(Draw draw, uint vertex) {
    return deformed_position(draw.deformation, draw.streams, vertex);
}

vec3 vertex_normal(Draw draw, uint vertex) {
    return normalize_or_zero(world_normal(draw.transform, deformed_normal(draw.deformation, draw.streams, vertex)));
}

// Whether the triangle with this first corner is seen in a mirror: by its instance or its skin, and not both.
bool is_mirrored(Draw draw, uint corner) {
    return is_mirrored(draw.transform) != is_mirrored(draw.deformation, corner);
}

Vertex hook_vertex(Draw draw, uint vertex) {
    precise vec3 position = vec3(draw.transform.cell) + transform_point(cell_from_grid(draw.transform), vertex_position(draw, vertex));
    Vertex v;
    v.position = position;
    v.local_position = local_position(draw, load_position(draw.streams, vertex));
    v.normal = vertex_normal(draw, vertex);
    [[unroll]] for (uint set = 0; set < 4; set++) v.uv[set] = load_uv(draw.streams, set, vertex);
    v.color = load_color(draw.streams, vertex);
    v.time = draw.state.time;
    v.instance_id = draw.info.id;
    v.instance_data = draw.info.data;
    v.world_from_local = hook_world_from_local(draw);
    return v;
}

// The `OFFSET_` bits of what has been wrong with any offset so far.
uint offset_faults = 0;

// In metres along the world's axes. Culling relies on its length, so NaN counts as none.
vec3 hook_offset(Draw draw, uint vertex) {
#ifdef HAS_OFFSET
    vec3 offset = draw.hook_weights.x > 0.0 ? world_position_offset(hook_vertex(draw, vertex)) : vec3(0);
    float metres = precise_length(offset), limit = materials[draw.material].max_offset;
    bool is_finite = floatBitsToUint(metres) << 1 < 0xff000000;
    // An offset written to reach the limit exactly may round past it.
    offset_faults |= !is_finite ? OFFSET_NOT_FINITE : metres > limit * 1.0001 ? OFFSET_CLAMPED : 0;
    precise vec3 scaled = offset * (draw.hook_weights.x * (metres > limit ? limit / metres : 1.0));
    return is_finite ? scaled : vec3(0);
#else
    return vec3(0);
#endif
}

// The material's offset and the wind's.
vec3 vertex_offset(Draw draw, uint vertex) {
    precise vec3 offset = hook_offset(draw, vertex);
    if (draw.sway.metres > 0.0) {
        uint branch = uint(int(load_uv(draw.streams, draw.sway.wind.uv_set, vertex).x));
        offset += sway_offset(draw.sway, branch, load_position(draw.streams, vertex));
    }
    return offset;
}

// The one vertex function; returns what `project` does.
vec4 project_vertex(Draw draw, vec3 grid_position, vec3 offset) {
    precise vec3 position = transform_point(draw.view_from_grid, grid_position);
#ifdef MOVES_VERTICES
    position += transform_direction(mat3(draw.pose.view_from_world), offset);
#endif
    return project(draw.pose, position);
}

vec4 project_vertex(Draw draw, uint vertex) {
    return project_vertex(draw, vertex_position(draw, vertex), vertex_offset(draw, vertex));
}

#endif
