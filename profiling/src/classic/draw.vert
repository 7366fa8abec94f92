#version 460

layout(location = 0) in vec3 local_position;
layout(location = 1) in vec3 local_normal;
layout(location = 2) in vec3 instance_position;
layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 to_eye;
layout(push_constant) uniform Constants { mat4 clip_from_world; vec4 eye; vec4 to_sun_and_albedo; };

void main() {
    vec3 position = local_position + instance_position;
    gl_Position = clip_from_world * vec4(position, 1);
    normal = local_normal;
    to_eye = eye.xyz - position;
}
