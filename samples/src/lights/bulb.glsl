// An instance's data is the radiance of its bulb.
void surface(Fragment f, inout Surface s) {
    s.base_color = vec3(0);
    s.emissive = f.instance_data.rgb;
}
