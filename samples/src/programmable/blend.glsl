
// Pushes the foot of a rock behind the ground in a ragged pattern, so that soil and moss seem to
// creep up it, and the line where the two meshes cross is gone.
float pixel_depth_offset(Fragment f) {
    float ragged = 0.3 * solid_noise(f.position, 0.2, 0.0).w + 0.35 * solid_noise(f.position, 0.02, 0.0).w;
    float height = f.position.y - f.instance_data.x;
    float buried = params.blend * f.instance_data.y * (0.6 + ragged);
    // How far the view ray goes on, for each metre that it sinks.
    vec3 ray = normalize(f.position - frame.camera_position);
    return height < buried ? max(height + 0.01, 0.0) / max(-ray.y, 0.1) : 0.0;
}
