// Directions as points of a square from -1 to 1: an octahedron, folded about z = 0.
#ifndef CORE_DIRECTIONS
#define CORE_DIRECTIONS

vec2 fold_over(vec2 point, float depth) {
    return point + mix(vec2(depth), vec2(-depth), greaterThanEqual(point, vec2(0)));
}

vec2 fold_direction(vec3 direction) {
    direction /= max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-20);
    return fold_over(direction.xy, min(direction.z, 0.0));
}

vec3 unfold_direction(vec2 point) {
    float z = 1.0 - abs(point.x) - abs(point.y);
    return normalize(vec3(fold_over(point, max(-z, 0.0)), z));
}

#endif
