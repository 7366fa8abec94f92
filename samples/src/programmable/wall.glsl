
// A piece of the wall. Its instance data is when it was hit, how hard, and its tint.

// The rotation vector and the push, which swing and die away.
void wobble(vec4 data, float time, out vec3 turn, out float push) {
    float age = max(time - data.x, 0.0), fade = max(1.0 - age / params.duration, 0.0);
    float swing = data.y * fade * fade * sin(age * params.frequency);
    turn = 0.4 * swing * sin(data.z * vec3(91.0, 57.0, 33.0));
    push = 0.22 * swing;
}

vec3 rotate(vec3 point, vec3 turn) {
    vec3 across = cross(turn, point);
    return point + across + 0.5 * cross(turn, across);
}

vec3 world_position_offset(Vertex v) {
    vec3 turn;
    float push;
    wobble(v.instance_data, v.time, turn, push);
    vec3 moved = rotate(v.local_position, turn) + vec3(0, 0, push);
    return mat3(v.world_from_local) * (moved - v.local_position);
}

void surface(Fragment f, inout Surface s) {
    vec3 turn;
    float push;
    wobble(f.instance_data, f.time, turn, push);
    s.normal = normalize(rotate(s.normal, mat3(f.world_from_local) * turn));
    stone(f, f.instance_data.z, s);
}
