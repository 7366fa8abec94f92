vec3 world_position_offset(Vertex v) {
    return params.tint * sin(params.speed * v.time + scene_params.gust);
}
