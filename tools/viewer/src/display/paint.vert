#version 460

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(push_constant) uniform Constants { vec2 size_in_points; };

layout(location = 0) out vec2 out_uv;
layout(location = 1) out vec4 out_color;

void main() {
    gl_Position = vec4(position / size_in_points * 2.0 - 1.0, 0, 1);
    out_uv = uv;
    out_color = color;
}
