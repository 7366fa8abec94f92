// A mesh that is replaced, a texture that is written, and a view's texture.
#include "c_api.h"

// The green of the albedo in the picture's middle.
static float seen(SastrugiScene scene) {
    SastrugiFrame frame;
    DEFAULTS(SastrugiFrameDesc, frame, desc);
    TO_FILL(SastrugiFrameInfo, info);
    desc.size[0] = desc.size[1] = 9;
    desc.read_linear = 1;
    desc.view = "albedo";
    OK(sastrugi_engine_render(ENGINE, scene, &desc, &frame));
    OK(sastrugi_frame_get_info(frame, &info));
    const float green = info.linear[4 * (4 * 9 + 4) + 1];
    OK(sastrugi_frame_destroy(frame));
    return green;
}

void change_things(void) {
    float positions[] = {9, -1, 0, 11, -1, 0, 10, 1, 0};
    const uint32_t triangle[] = {0, 1, 2}, origin[] = {0, 0, 0}, size[] = {1, 1, 1};
    const double eye[] = {0, 0, 5}, target[] = {0, 0, 0};
    SastrugiScene scene;
    SastrugiInstanceId id;
    OK(sastrugi_scene_create(&scene));
    OK(sastrugi_scene_look_at(scene, eye, target));
    DEFAULTS(SastrugiMaterialDesc, material, white);
    DEFAULTS(SastrugiInstanceDesc, instance, instance);
    DEFAULTS(SastrugiMeshDesc, mesh, mesh);
    white.base_color[1] = 1;
    mesh.positions = positions;
    mesh.vertex_count = 3;
    mesh.triangles = triangle;
    mesh.triangle_count = 1;
    OK(sastrugi_scene_add_material(scene, &white, &instance.material));
    OK(sastrugi_scene_add_dynamic_model(scene, &mesh, &instance.model));
    OK(sastrugi_scene_add_instances(scene, &instance, 1, &id));
    REQUIRE(seen(scene) == 0);
    for (int corner = 0; corner < 3; corner++) positions[3 * corner] -= 10;
    OK(sastrugi_scene_set_mesh(scene, instance.model, &mesh));
    REQUIRE(NEAR(seen(scene), 1));
    TO_FILL(SastrugiMeshDesc, kept);
    OK(sastrugi_scene_get_mesh(scene, instance.model, &kept));
    REQUIRE(kept.vertex_count == 3 && !memcmp(kept.positions, positions, sizeof positions) && !kept.normals);
    FAILS(sastrugi_scene_set_mesh(SCENE, made.SastrugiModelId, &mesh), INVALID_INPUT, "dynamic");

    SastrugiTexture fixed, paint, shown;
    const float texels[2][4] = {{0, 0.25f, 0, 1}, {0, 0.5f, 0, 1}};
    float read[4];
    uint8_t bytes[4] = {1, 2, 3, 4};
    TO_FILL(SastrugiTextureInfo, info);
    OK(sastrugi_texture_from_rgba32f(size, texels[0], NULL, &fixed));
    FAILS(sastrugi_texture_write_rgba32f(fixed, origin, size, texels[1]), INVALID_INPUT, "to_editable");
    OK(sastrugi_texture_to_editable(fixed, &paint));
    OK(sastrugi_scene_set_material_texture(scene, instance.material, SASTRUGI_SLOT_BASE_COLOR, paint, 0, NULL));
    REQUIRE(NEAR(seen(scene), 0.25));
    OK(sastrugi_texture_write_rgba32f(paint, origin, size, texels[1]));
    REQUIRE(NEAR(seen(scene), 0.5));
    OK(sastrugi_texture_read_rgba32f(fixed, origin, size, read));
    OK(sastrugi_texture_get_info(paint, &info));
    REQUIRE(read[1] == 0.25f && info.is_editable && info.holds_floats && info.view.id == 0);
    FAILS(sastrugi_texture_write_rgba8(paint, origin, size, bytes), INVALID_INPUT, "floats");
    OK(sastrugi_texture_read_rgba8(made.SastrugiTexture, origin, size, bytes));
    REQUIRE(bytes[0] == 0 && bytes[1] == 255);

    OK(sastrugi_scene_copy_view_texture(SCENE, made.SastrugiViewId, &shown));
    OK(sastrugi_texture_get_info(shown, &info));
    REQUIRE(info.view.id == made.SastrugiViewId.id && !info.is_editable);
    FAILS(sastrugi_texture_read_rgba8(shown, origin, size, bytes), INVALID_INPUT, "device");
    OK(sastrugi_texture_destroy(fixed));
    OK(sastrugi_texture_destroy(paint));
    OK(sastrugi_texture_destroy(shown));
    OK(sastrugi_scene_destroy(scene));
}
