// A decal, and an instance's tint, mask and slots.
#include "c_api.h"

void mark_and_vary(void) {
    const float up[] = {0, 1, 0};
    const SastrugiDecalId *all;
    SastrugiInstanceId parent, id;
    size_t count;
    DEFAULTS(SastrugiDecalDesc, decal, decal);
    FAILS(sastrugi_scene_add_decal(SCENE, &decal, &made.SastrugiDecalId), STALE_HANDLE, "material");
    decal.material = made.SastrugiMaterialId;
    decal.position[1] = 9;
    OK(sastrugi_decal_desc_face(&decal, up));
    OK(sastrugi_scene_add_decal(SCENE, &decal, &made.SastrugiDecalId));
    OK(sastrugi_scene_set_decal_parent(SCENE, made.SastrugiDecalId, made.SastrugiInstanceId));
    decal.order = 3;
    OK(sastrugi_scene_set_decal(SCENE, made.SastrugiDecalId, &decal));
    TO_FILL(SastrugiDecalDesc, kept);
    OK(sastrugi_scene_get_decal(SCENE, made.SastrugiDecalId, &kept));
    REQUIRE(kept.order == 3 && kept.mask == 255 && kept.position[1] == 9 && NEAR(kept.rotation[0] * kept.rotation[3], -0.5));
    OK(sastrugi_scene_get_decal_parent(SCENE, made.SastrugiDecalId, &parent));
    OK(sastrugi_scene_list_decals(SCENE, &all, &count));
    REQUIRE(parent.id == made.SastrugiInstanceId.id && count == 1 && all[0].id == made.SastrugiDecalId.id);

    SastrugiSlotMaterial slot = {99, {0}};
    slot.material = made.SastrugiMaterialId;
    DEFAULTS(SastrugiInstanceDesc, instance, instance);
    instance.model = made.SastrugiModelId;
    instance.slot_materials = &slot;
    instance.slot_material_count = 1;
    instance.tint[1] = 0.5f;
    instance.mask = 6;
    FAILS(sastrugi_scene_add_instances(SCENE, &instance, 1, &id), INVALID_INPUT, "slot 99");
    slot.slot = 0;
    OK(sastrugi_scene_add_instances(SCENE, &instance, 1, &id));
    TO_FILL(SastrugiInstanceDesc, read);
    OK(sastrugi_scene_get_instance(SCENE, id, &read));
    REQUIRE(read.mask == 6 && read.tint[0] == 1 && read.tint[1] == 0.5f && read.slot_material_count == 1);
    REQUIRE(read.slot_materials[0].slot == 0 && read.slot_materials[0].material.id == slot.material.id);
    OK(sastrugi_scene_remove_instances(SCENE, &id, 1));
}
