#version 460
// egui multiplies and blends sRGB-encoded values with premultiplied alpha, so nothing is converted.

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;
uniform sampler2D image;

layout(location = 0) out vec4 painted;

void main() {
    painted = color * textureLod(image, uv, 0.0);
}
