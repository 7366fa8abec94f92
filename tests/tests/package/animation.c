// Clips, joints and weights, on the limb that the test has written.
#include "c_api.h"

void animate(void) {
    SastrugiModel limb;
    SastrugiInstanceId ids[2];
    const SastrugiClip *clips;
    const SastrugiJoint *joints;
    const char *const *targets;
    size_t count;
    float matrices[2][8][16], weights[2] = {0.25f, 0.5f};
    DEFAULTS(SastrugiInstanceDesc, instance, instance);
    OK(sastrugi_model_load("limb.gltf", NULL, &limb));
    OK(sastrugi_scene_add_model(SCENE, limb, &instance.model));
    OK(sastrugi_model_destroy(limb));
    for (int i = 0; i < 2; i++) OK(sastrugi_scene_add_instances(SCENE, &instance, 1, &ids[i]));
    OK(sastrugi_scene_list_model_clips(SCENE, instance.model, &clips, &count));
    REQUIRE(count == 2 && !strcmp(clips[1].name, "fly") && clips[0].seconds == 2.5);
    OK(sastrugi_scene_list_model_joints(SCENE, instance.model, &joints, &count));
    REQUIRE(count == 8 && joints[0].parent == -1 && joints[3].parent == 2 && !strcmp(joints[3].name, "j3"));
    OK(sastrugi_scene_list_model_morph_targets(SCENE, instance.model, &targets, &count));
    REQUIRE(count == 1 && !strcmp(targets[0], "bulge"));

    DEFAULTS(SastrugiAnimationDesc, animation, fly);
    fly.instance = ids[0], fly.clip = 2, fly.speed = 0, fly.offset = 0.5;
    FAILS(sastrugi_scene_play(SCENE, &fly, 1, 0), INVALID_INPUT, "2");
    fly.clip = 1;
    OK(sastrugi_scene_play(SCENE, &fly, 1, 0));
    TO_FILL(SastrugiAnimationDesc, playing);
    OK(sastrugi_scene_get_animation(SCENE, ids[0], &playing));
    for (int i = 0; i < 2; i++) OK(sastrugi_scene_get_joint_matrices(SCENE, ids[i], matrices[1 - i][0], 8));
    REQUIRE(playing.clip == 1 && playing.offset == 0.5 && NEAR(matrices[1][0][13], 20) && matrices[0][0][13] == 0);

    OK(sastrugi_scene_set_joint_matrices(SCENE, ids, 2, matrices[0][0], 8));
    OK(sastrugi_scene_set_morph_weights(SCENE, ids, 2, weights, 1));
    FAILS(sastrugi_scene_set_joint_matrices(SCENE, ids, 2, matrices[0][0], 7), INVALID_INPUT, "8");
    OK(sastrugi_scene_attach_to_joint(SCENE, ids[0], ids[1], 2, NULL));
    TO_FILL(SastrugiInstanceDesc, held);
    OK(sastrugi_scene_get_instance(SCENE, ids[0], &held));
    REQUIRE(NEAR(held.transform.position[0], -0.6) && NEAR(held.transform.position[1], 20));
    OK(sastrugi_scene_remove_instances(SCENE, ids, 2));
}
