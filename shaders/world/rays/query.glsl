// The tracer for a device with ray queries. It gives what `walk.glsl` does.

Contact find_contact(vec3 origin, vec3 direction, vec2 span, uint mask, bool takes_any) {
    rayQueryEXT query;
    uint flags = gl_RayFlagsOpaqueEXT | (takes_any ? gl_RayFlagsTerminateOnFirstHitEXT : 0);
    rayQueryInitializeEXT(query, accelerationStructureEXT(ray_scene.structure), flags, mask, origin, span.x, direction, max(span.y, span.x));
    while (rayQueryProceedEXT(query)) {}
    Contact nearest = Contact(span.y, NO_LEAF, 0, vec2(0));
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT) {
        uint leaf = rayQueryGetIntersectionInstanceCustomIndexEXT(query, true);
        uint triangle = ray_instances[leaf].first_triangle + rayQueryGetIntersectionPrimitiveIndexEXT(query, true);
        nearest = Contact(rayQueryGetIntersectionTEXT(query, true), leaf, triangle, rayQueryGetIntersectionBarycentricsEXT(query, true));
    }
    return nearest;
}
