//! Makes one attempt at a square of tiles.
//!
//! Its arguments are the square's side, a seed, `entropy` or `fewest`, each variant's weight, and the
//! pairs of variants that are allowed along X and along Y. The last three are lists of numbers. It
//! prints the seconds that it took, then each cell's variant if it succeeded.

use std::error::Error;
use std::time::Instant;

use ghx_proc_gen::generator::RngMode;
use ghx_proc_gen::generator::builder::GeneratorBuilder;
use ghx_proc_gen::generator::model::ModelCollection;
use ghx_proc_gen::generator::node_heuristic::NodeSelectionHeuristic;
use ghx_proc_gen::generator::rules::RulesBuilder;
use ghx_proc_gen::generator::socket::{SocketCollection, SocketsCartesian2D};
use ghx_proc_gen::ghx_grid::cartesian::grid::CartesianGrid;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [side, seed, order, weights, along_x, along_y] = &args[..] else {
        return Err("it takes six arguments".into());
    };

    // Every side of every variant has a socket of its own, so that exactly the given pairs meet.
    let (mut sockets, mut models, mut sides) =
        (SocketCollection::new(), ModelCollection::new(), Vec::new());
    for weight in weights.split_whitespace() {
        let own @ [x_pos, x_neg, y_pos, y_neg] = [(); 4].map(|()| sockets.create());
        models
            .create(SocketsCartesian2D::Simple { x_pos, x_neg, y_pos, y_neg })
            .with_weight(weight.parse()?);
        sides.push(own);
    }
    for (axis, pairs) in [along_x, along_y].into_iter().enumerate() {
        let variants: Vec<usize> =
            pairs.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        for &[low, high] in variants.as_chunks().0 {
            sockets.add_connection(sides[low][2 * axis], [sides[high][2 * axis + 1]]);
        }
    }
    let rules = RulesBuilder::new_cartesian_2d(models, sockets).build()?;

    let start = Instant::now();
    let mut generator = GeneratorBuilder::new()
        .with_rules(rules)
        .with_grid(CartesianGrid::new_cartesian_2d(side.parse()?, side.parse()?, false, false))
        .with_max_retry_count(0)
        .with_rng(RngMode::Seeded(seed.parse()?))
        .with_node_heuristic(match order.as_str() {
            "entropy" => NodeSelectionHeuristic::MinimumEntropy,
            _ => NodeSelectionHeuristic::MinimumRemainingValue,
        })
        .build()?;
    let solved = generator.generate_grid();
    println!("{}", start.elapsed().as_secs_f64());
    if let Ok((_, grid)) = solved {
        let variants: Vec<_> = grid.iter().map(|cell| cell.model_index.to_string()).collect();
        println!("{}", variants.join(" "));
    }
    Ok(())
}
