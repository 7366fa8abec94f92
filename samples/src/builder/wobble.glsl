// A ripple from where a piece was hit. Its instance data is that place, and the seconds since.
// It follows from world space alone, so pieces that meet move together.

vec3 world_position_offset(Vertex v) {
    vec3 away = v.position - v.instance_data.xyz;
    float reach = length(away) / params.radius;
    float age = clamp(v.instance_data.w / params.duration, 0.0, 1.0);
    float strength = (1.0 - smoothstep(0.0, 1.0, reach)) * (1.0 - age) * (1.0 - age);
    return 0.25 * away * strength * sin(age * (22.0 - 6.0 * reach));
}
