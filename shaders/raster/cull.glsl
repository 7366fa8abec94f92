// What the culling stages share: work lists, the test of a box in each round, and the choice of
// detail. The render crate's `visibility` module describes the rounds.
#include "core/dispatch.glsl"
#include "world/deformation.glsl"
#include "world/wind.glsl"
#include "world/streaming/needs.glsl"
#include "raster/bounds.glsl"
#define VISIBLE_WRITABLE
#include "raster/visible.glsl"

layout(local_size_x = LIST_GROUP_SIZE) in;

layout(std430) buffer State {
    CullState state;
    WorkQueue queues[];
};
layout(std430) buffer Items { uvec2 items[]; };
layout(std430) buffer CellItems { CellItem cell_items[]; };
layout(std430) readonly buffer Nodes { Node nodes[]; };
layout(std430) readonly buffer PageAddresses { uint page_addresses[]; };
layout(std430) readonly buffer LabelZones { LabelZone label_zones[]; };
layout(push_constant) uniform Constants { CullConstants constants; };

Item load_item(uint position) {
    return unpack_item(items[constants.source.first + position]);
}

Item afresh(Item item, uint stage) {
    return Item(afresh(item.instance, stage), view_index(afresh(item.view, stage)), afresh(item.index, stage));
}

uint source_count() {
    return min(queues[constants.source.queue].count, constants.source.capacity);
}

// Starts the next of the rounds that are normally empty. `load` is the list's count over its room.
void note_overflow(float load) {
    atomicOr(state.overflowed_rounds, 1u << constants.round);
    if (constants.round <= ROUND_LATE) atomicMax(state.overload, floatBitsToUint(load));
    atomicMax(queues[constants.round <= ROUND_LATE ? QUEUE_RETRY : QUEUE_ROOTS].groups.x, min(constants.cell_capacity, MAX_GROUPS));
}

// Adds `count` to a queue, with one atomic for the subgroup, and returns this thread's position.
// The queue's dispatch grows with it, so no pass is needed between one stage and the next.
uint reserve(uint queue, uint count, uint capacity, uint per_group) {
    uint before = subgroupExclusiveAdd(count), total = subgroupAdd(count), first = 0;
    if (subgroupElect()) {
        first = atomicAdd(queues[queue].count, total);
        uint groups = divide_up(min(first + total, capacity), per_group);
        if (groups > divide_up(first, per_group)) atomicMax(queues[queue].groups.x, min(groups, MAX_GROUPS));
        if (first + total > capacity) note_overflow(float(first + total) / float(capacity));
    }
    return subgroupBroadcastFirst(first) + before;
}

// Appends `item` and the `count - 1` indices after it.
void append(WorkList list, Item item, uint count) {
    uint position = reserve(list.queue, count, list.capacity, LIST_GROUP_SIZE);
    uvec2 bits = pack_item(item);
    for (uint end = min(position + count, list.capacity); position < end; position++, bits.y++) {
        items[list.first + position] = bits;
    }
}

const uint REJECTED = 0;
// Hidden last frame: the late round decides.
const uint DEFERRED = 1;
const uint ACCEPTED = 2;

bool guesses_occlusion(uint view) {
    return constants.round == ROUND_EARLY && views[view].has_history != 0;
}

// `moved` is how far the box has come since the last frame, and counts only if `guesses_occlusion`.
// The box may be `slack` metres larger, which a guess leaves out.
uint test_box(uint view, Box box, vec3 moved, float slack, out Footprint footprint) {
    uvec2 size = views[view].region.size;
    footprint = project_box(views[view].pose, size, Box(box.center, box.axes, box.margin + slack));
    bool guess = guesses_occlusion(view);
    uint verdict = is_wanted(view, footprint) ? ACCEPTED : REJECTED;
    if (verdict == ACCEPTED && (guess || constants.round == ROUND_LATE)) {
        Footprint tested = footprint;
        if (guess) {
            view = view_index(afresh(view, 16));
            Pose now = views[view].pose, then = views[view].previous_pose;
            // Near enough for a guess, and two registers fewer.
            then.near = now.near;
            then.perspective = now.perspective;
            box.center += vec3(now.cell - then.cell) + (now.offset - then.offset) - moved;
#ifndef TARGET_PAGES
            then.focal_px *= previous_scale();
            then.center_px *= previous_scale();
            size = views[0].previous_size;
#endif
            tested = project_box(then, size, box);
        }
        // What only its slack brings into view waits for the late round's closer look.
        bool is_doubtful = guess && slack > 0.0 && !tested.on_screen;
        if (is_doubtful || is_occluded(view, tested)) verdict = constants.round == ROUND_EARLY ? DEFERRED : REJECTED;
    }
    return verdict;
}

// An instance in a view.
struct Placed {
    InstanceTransform transform;
    // Metres in a grid step, along the axis that is stretched most.
    float scale;
    vec3 hook_weights;
    // The error that it is drawn with, in pixels, before a skin stretches it.
    float pixel_error;
    // As `pose_of` gives it.
    uint pose;
};

// What sways is drawn into shadow pages anew in every frame, and its motion hides a coarser outline.
const float SWAYING_SHADOW_ERROR = 2.5;

// `pixel_error` is the round's.
Placed place(Item item, float pixel_error) {
    InstanceTransform transform = load_transform(item.instance);
    Placed placed = Placed(transform, abs(transform.signed_scale), vec3(0), pixel_error * detail_px(), pose_of(instances[item.instance]));
    placed.pixel_error /= pose_stretch(placed.pose);
    if (has_hooks_or_wind()) placed.hook_weights = hook_weights(globals.now, transform.cell, instances[item.instance]);
#ifdef TARGET_PAGES
    if (sway_metres(globals.now, transform, instances[item.instance], placed.hook_weights.x) > 0.0) {
        placed.pixel_error *= SWAYING_SHADOW_ERROR;
    }
#endif
    return placed;
}

// The farthest that any of an instance's materials moves a vertex.
float instance_margin(uint instance, Placed placed) {
    float max_offset = 0.0;
    if (placed.hook_weights.x > 0.0) {
        uint flags = instances[instance].material_and_flags, material = flags & MATERIAL_MASK;
        max_offset = material == NO_MATERIAL ? meshes[instances[instance].mesh].max_offset : materials[material].max_offset;
        for (uvec2 pairs = palette_pairs(instance, flags); pairs.x < pairs.y; pairs.x++) {
            max_offset = max(max_offset, materials[palettes[pairs.x] & MATERIAL_MASK].max_offset);
        }
    }
    return max_offset * placed.hook_weights.x;
}

Sway sway_of(Item item, Placed placed) {
    return sway_at(globals.now, placed.transform, instances[item.instance], placed.hook_weights.x);
}

// What the wind adds to the transform of a branch.
mat4x3 branch_offset(Sway sway, uint branch) {
    mat4x3 offset_from_grid = mat4x3(0);
    if (sway.metres > 0.0) offset_from_grid = sway_offset_from_grid(sway, branch);
    return offset_from_grid;
}

// How far its instance has carried a point of the grid since the last frame. That serves only a guess,
// for which neither the turn of a box around that point counts, nor how the wind has changed.
vec3 motion_of(Item item, vec3 point) {
    vec3 moved = vec3(0);
    if (guesses_occlusion(item.view) && changed_this_frame(item.instance)) {
        InstanceTransform now = transforms[afresh(item.instance, 16)], then = previous_transforms[item.instance];
        moved = vec3(now.cell - then.cell) + (cell_from_grid(now) - cell_from_grid(then)) * vec4(point, 1);
    }
    return moved;
}

// From a box in an instance's grid.
Box place_box(Item item, InstanceTransform transform, mat4x3 wind_offset, GridBox box, float margin) {
    mat4x3 cell_from_box = cell_from_grid(transform);
#ifdef HAS_WIND
    cell_from_box += wind_offset;
#endif
    return place_box(views[item.view].pose, transform.cell, cell_from_box, box.center, box.extent, margin);
}

// The transform that `placed` has, for a later stage.
InstanceTransform transform_again(Item item, Placed placed) {
#if SOFTWARE_IDIOMS
    return placed.transform;
#else
    return transforms[item.instance];
#endif
}

// From a view's eye to a point of an instance's grid, in metres along the world's axes.
vec3 from_eye(Pose pose, Placed placed, vec3 point) {
    precise vec3 way = vec3(placed.transform.cell - pose.cell) + (transform_point(cell_from_grid(placed.transform), point) - pose.offset);
    return way;
}

// Lowers an error in metres where a sphere meets a label on its instance. A sphere that encloses another
// is nearer and meets more, so it never gets the larger error.
float error_near_labels(uint instance, Pose pose, vec3 center, float radius, float error) {
    uint id = instances[instance].id, first = 0, end = globals.label_zone_count;
    for (uint last = end; first < last;) {
        uint middle = (first + last) / 2;
        if (label_zones[middle].instance < id) first = middle + 1; else last = middle;
    }
    float least = error;
    for (uint i = first; i < end && label_zones[i].instance == id; i++) {
        LabelZone zone = label_zones[i];
        precise float gap = precise_length(vec3(zone.cell - pose.cell) + (zone.offset - pose.offset) - center) - radius;
        if (gap <= zone.radius && error <= zone.released_error) least = min(least, zone.error);
    }
    return least;
}

// From the eye to the near (`side` -1) or far (+1) side of a sphere, and to its centre.
//
// Spheres that followed their own joints would lose their nesting, and the cut would crack. So all of a
// pose's are shifted and brought nearer alike, but never nearer than the box around the whole pose.
float sphere_distance(Pose pose, Placed placed, vec4 sphere, float side, out vec3 center) {
    precise vec3 point = sphere.xyz;
    precise float beyond = side * sphere.w, least = pose.near;
    if (placed.pose != 0) {
        MeshPose whole = load_mesh_pose(placed.pose);
        point += whole.shift;
        beyond -= whole.widening;
        vec3 way = from_eye(pose, placed, whole.center);
        mat4x3 m = cell_from_grid(placed.transform);
        precise vec3 along = abs(vec3(dot(way, m[0]), dot(way, m[1]), dot(way, m[2])));
        least = max(least, (dot(way, way) - dot(along, whole.extent)) / max(precise_length(way), 1e-20));
    }
    center = from_eye(pose, placed, point);
    precise float metres = max(precise_length(center) + beyond * placed.scale, least);
    return metres;
}

// The largest error, in grid steps, that passes at the near (`side` -1) or far (+1) side of a sphere.
// A group and the clusters made from it must get the same bits here, or the surface would crack.
float allowed_error(Item item, Placed placed, vec4 sphere, float side) {
    Pose pose = views[item.view].pose;
    vec3 center;
    precise float depth = divisor_at(pose, sphere_distance(pose, placed, sphere, side, center));
    precise float radius = sphere.w * placed.scale;
    precise float metres = placed.pixel_error * depth / pose.focal_px.y;
    if (side < 0.0 && globals.label_zone_count != 0) metres = error_near_labels(item.instance, pose, center, radius, metres);
    precise float allowed = metres / placed.scale;
    return min(allowed, 0.5 * ROOT_ERROR);
}

// Tests that only skip work give way by this much, so that rounding cannot contradict a group's.
const float ERROR_SLACK = 1e-3;

bool is_group(Node node) {
    return node.page != NO_PAGE;
}

// Whether anything below a node is fine enough to be needed.
bool is_needed(Item item, Placed placed, Node node) {
    float allowed = allowed_error(item, placed, node.lod_sphere, -1.0);
    return node.error > (is_group(node) ? allowed : allowed * (1.0 - ERROR_SLACK));
}

// How far a group's coarser form is from it, in pixels.
float error_px(uint view, Placed placed, Node group) {
    Pose pose = views[view].pose;
    vec3 center;
    float metres = divisor_at(pose, sphere_distance(pose, placed, group.lod_sphere, -1.0, center));
    return group.error * pose_stretch(placed.pose) * placed.scale * pose.focal_px.y / (metres * detail_px());
}

// `error_px` is what the function of that name gives.
void append_children(Item item, Node node, float error_px) {
    if (is_group(node)) {
        if (is_streaming()) note_need(node.page, error_px);
        // Without its page, the group's coarser form stands in for it.
        uint page = page_addresses[node.page];
        if (page != NO_PAGE) append(constants.clusters, Item(item.instance, item.view, page + node.first), node.count);
    } else {
        append(constants.nodes, Item(item.instance, item.view, node.first), node.count);
    }
}

// Dispatches are capped at MAX_GROUPS, so a thread may take several positions.
#define FOR_EACH_POSITION(position, count)                                  \
    for (uint position = gl_GlobalInvocationID.x, end = count; position < end; \
         position += gl_NumWorkGroups.x * LIST_GROUP_SIZE)
