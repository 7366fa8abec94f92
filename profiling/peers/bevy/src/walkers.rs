//! A skinned glTF, played as Bevy's own examples play one. Its meshlets cannot be skinned.

use std::error::Error;

use bevy::asset::RecursiveDependencyLoadState;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;

pub struct Walker {
    scene: Handle<WorldAsset>,
    graph: Handle<AnimationGraph>,
    clip: AnimationNodeIndex,
}

impl Walker {
    pub fn load(world: &mut World, path: &str) -> Self {
        let server = world.resource::<AssetServer>().clone();
        let scene = server.load(GltfAssetLabel::Scene(0).from_asset(path.to_owned()));
        let clip = server.load(GltfAssetLabel::Animation(0).from_asset(path.to_owned()));
        let (graph, clip) = AnimationGraph::from_clip(clip);
        Self { scene, graph: world.add_asset(graph), clip }
    }

    pub fn is_loaded(&self, world: &World) -> Result<bool, Box<dyn Error>> {
        match world.resource::<AssetServer>().recursive_dependency_load_state(&self.scene) {
            RecursiveDependencyLoadState::Failed(error) => Err(error.into()),
            state => Ok(state.is_loaded()),
        }
    }

    pub fn spawn(&self, world: &mut World, [position, turn, timing]: [Vec3; 3]) -> Entity {
        let transform = Transform::from_translation(position)
            .with_rotation(Quat::from_rotation_y(turn.x))
            .with_scale(Vec3::splat(turn.y));
        let (graph, clip) = (self.graph.clone(), self.clip);
        let play = move |ready: On<WorldInstanceReady>,
                         mut commands: Commands,
                         children: Query<&Children>,
                         mut players: Query<&mut AnimationPlayer>| {
            for child in children.iter_descendants(ready.entity) {
                if let Ok(mut player) = players.get_mut(child) {
                    player.play(clip).repeat().set_speed(timing.x).seek_to(timing.y);
                    commands.entity(child).insert(AnimationGraphHandle(graph.clone()));
                }
            }
        };
        world.spawn((WorldAssetRoot(self.scene.clone()), transform)).observe(play).id()
    }
}
