// Blades of grass: they bend in gusts that run with the wind, and sink away toward the cull distance.
// A blade's first UV is the X and Z of its root in the patch.

// How far a root must rise, at `from_center` in a flat patch that touches the ground at its centre.
// It is infinite beyond the terrain's edge.
float rise_to_ground(vec3 center, vec3 from_center) {
    if (globals.terrain.size.x == 0) return 0.0;
    ivec3 cell = ivec3(center);
    vec2 start = center.xz - vec2(cell.xz), root = start + from_center.xz;
    float rise = terrain_height_from(cell, root) - terrain_height_from(cell, start) - from_center.y;
    vec2 on_map = vec2(cell.xz - globals.terrain.cell.xz) + (root - globals.terrain.offset.xz);
    return on_map == clamp(on_map, vec2(0), vec2(globals.terrain.size - 1) * globals.terrain.spacing) ? rise : 1e30;
}

vec3 world_position_offset(Vertex v) {
    vec3 root = vec3(v.uv[0].x, 0, v.uv[0].y);
    float rise = rise_to_ground(v.world_from_local[3].xyz, mat3(v.world_from_local) * root);
    // A blade that hangs over a cliff shrinks to a point.
    if (abs(rise) > params.max_rise) return mat3(v.world_from_local) * (root - v.local_position);

    // In the distance one triangle stands for several blades, and may lie far from the root that it has
    // kept. Where the ground bends between the two, it draws back toward that root.
    vec3 astray = v.local_position * vec3(1, 0, 1) - root, lift = vec3(0, rise, 0);
    if (length(astray) > params.blade_reach) {
        float miss = rise_to_ground(v.world_from_local[3].xyz, mat3(v.world_from_local) * (root + astray)) - rise;
        lift -= mat3(v.world_from_local) * astray * smoothstep(0.1, 0.3, abs(miss) / params.blade_height);
    }

    float along = max(v.local_position.y, 0.0) / params.blade_height;
    vec3 stem = v.world_from_local[1].xyz * max(v.local_position.y, 0.0);
    float sunk = smoothstep(0.7, 1.0, distance(v.position, frame.camera_position) / params.cull_distance);

    vec2 wind = params.sway / max(length(params.sway), 1e-6), across = vec2(-wind.y, wind.x);
    float downwind = dot(v.position.xz, wind), sideways = dot(v.position.xz, across);
    float gust = sin(0.55 * downwind - 1.9 * v.time + 1.3 * sin(0.31 * sideways));
    float flutter = sin(4.3 * downwind + 3.1 * sideways - 5.3 * v.time);
    vec2 bend = (params.sway * (0.5 + 0.35 * gust) + across * length(params.sway) * 0.15 * flutter) * along * along;
    // A blade that leans keeps its length.
    float drop = min(0.5 * dot(bend, bend) / max(dot(stem, stem), 1e-8), 0.5);
    vec3 offset = vec3(bend.x, 0, bend.y) - stem * drop;

    // What has passed over a blade lays it down: outward at a trail's sides, and in swirls within.
    Trail trail = trail_at(v.position.xz);
    float room = 0.04 + 0.5 * trail.clearance * along;
    if (trail.pressed > 0.0 && room < stem.y) {
        vec2 swirl = sin(2.3 * v.position.zx + 1.5 * sin(1.7 * v.position.xz));
        vec2 aside = normalize(swirl + 6.0 * trail.away + 1e-3) * 0.7 * sqrt(stem.y * stem.y - room * room);
        offset = mix(offset, vec3(aside.x, room - stem.y, aside.y), min(4.0 * trail.pressed, 1.0));
    }
    return mix(offset, -stem, sunk) + lift;
}

void surface(Fragment f, inout Surface s) {
    // A meadow is lit much like the ground under it, or it would sparkle.
    s.normal = normalize(f.world_from_local[1].xyz) + 0.6 * s.normal;
    s.occlusion = clamp(0.45 + f.local_position.y / params.blade_height, 0.0, 1.0);
}
