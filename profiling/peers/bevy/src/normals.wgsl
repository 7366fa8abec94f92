#import bevy_pbr::meshlet_visibility_buffer_resolve::resolve_vertex_output

// Undoes the target's sRGB encoding, so that its bytes are linear in the normal.
fn decode_srgb(value: vec3<f32>) -> vec3<f32> {
    return select(pow((value + 0.055) / 1.055, vec3(2.4)), value / 12.92, value <= vec3(0.04045));
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let normal = normalize(resolve_vertex_output(pixel).world_normal);
    return vec4(decode_srgb(normal * 0.5 + 0.5), 1.0);
}
