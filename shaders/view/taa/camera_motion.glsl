// What the camera's own movement does to the picture.
#include "raster/views.glsl"

// Where the sky is taken to be, in metres.
const float SKY_DEPTH = 1e12;

// The motion in pixels of a point that stands still, and its depth a frame ago.
vec3 camera_motion(vec2 pixel, float depth) {
    Pose now = views[0].pose, before = views[0].previous_pose;
    vec3 moved = vec3(now.cell - before.cell) + (now.offset - before.offset);
    vec4 was = project(before, mat3(before.view_from_world) * (from_eye(now, pixel, depth) + moved));
    return vec3((pixel - now.center_px) - (was.xy / max(was.w, 1e-6) - before.center_px), was.z);
}
