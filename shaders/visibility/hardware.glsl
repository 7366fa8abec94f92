// For the vertex and the mesh shader.
#include "visibility/raster.glsl"

// The viewport reaches GUARD_BAND_PX past the target on every side. The hardware then never clips,
// and so never moves, an edge that it shares with a small triangle on screen.
vec4 clip_position(Pose pose, vec4 projected) {
    precise vec2 xy = can_snap(projected) ? unsnap(snap(projected)) * projected.w : projected.xy;
    precise vec2 clip = xy * constants.clip_from_pixel.xy + constants.clip_from_pixel.zw * projected.w;
    // z serves only to clip at the near plane.
    return vec4(clip, pose.perspective != 0 ? pose.near : (projected.z - pose.near) / float(1 << 30), projected.w);
}
