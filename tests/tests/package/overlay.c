// A HUD, a line, an outline and a pick in a rectangle. The instance covers the picture's centre.
#include "c_api.h"

static int count_pixels(const SastrugiFrameInfo *info, const uint8_t color[4]) {
    int count = 0;
    for (uint32_t i = 0; i < info->size[0] * info->size[1]; i++) count += !memcmp(info->srgb + 4 * i, color, 4);
    return count;
}

void draw_overlays(void) {
    const uint8_t yellow[] = {255, 255, 0, 255}, red[] = {255, 0, 0, 255}, blue[] = {0, 0, 255, 255};
    const SastrugiOverlayVertex corners[] = {{{0, 0}, {0, 0}, {0, 0, 0, 0}},
                                             {{0, 0}, {0, 0}, {255, 255, 0, 255}},
                                             {{99, 0}, {0, 0}, {255, 255, 0, 255}},
                                             {{0, 99}, {0, 0}, {255, 255, 0, 255}}};
    const uint16_t indices[] = {0, 1, 2};
    const SastrugiOverlayDraw triangle = {0, 3, 1, 1, {1, 1, 3, 2}, {0}};
    DEFAULTS(SastrugiOverlayDesc, overlay, hud);
    hud.vertices = corners;
    hud.vertex_count = 4;
    hud.indices = indices;
    hud.index_count = 3;
    hud.index_size = sizeof indices[0];
    hud.draws = &triangle;
    hud.draw_count = 1;
    const SastrugiLine line = {{-99, 0, -1}, {99, 0, -1}, {1, 0, 0, 1}, 1.5f, 0, {0}};
    DEFAULTS(SastrugiOutlineDesc, outline, outline);
    outline.instances = &made.SastrugiInstanceId;
    outline.instance_count = 1;
    outline.color[0] = outline.color[1] = 0;
    outline.color[2] = 1;

    DEFAULTS(SastrugiFrameDesc, frame, desc);
    desc.size[0] = desc.size[1] = 33;
    desc.overlays = &hud;
    desc.lines = &line;
    desc.outlines = &outline;
    desc.overlay_count = desc.line_count = desc.outline_count = 1;
    desc.pick_rectangle[0] = desc.pick_rectangle[1] = 16;
    desc.pick_rectangle[2] = desc.pick_rectangle[3] = 1;
    SastrugiFrame frame;
    TO_FILL(SastrugiFrameInfo, info);
    OK(sastrugi_engine_render(ENGINE, SCENE, &desc, &frame));
    OK(sastrugi_frame_get_info(frame, &info));
    REQUIRE(count_pixels(&info, yellow) == 6 && count_pixels(&info, red) == 33 && count_pixels(&info, blue) > 10);
    const SastrugiInstanceId *picked;
    size_t count;
    OK(sastrugi_frame_list_picked_instances(frame, &picked, &count));
    REQUIRE(count == 1 && picked[0].id == made.SastrugiInstanceId.id);
    OK(sastrugi_frame_destroy(frame));
    hud.vertex_count = 3;
    FAILS(sastrugi_engine_render(ENGINE, SCENE, &desc, &frame), INVALID_INPUT, "overlay 0: draw 0: it uses vertex 3");
}
