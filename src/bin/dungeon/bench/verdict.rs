//! From which size the GPU beats the CPU.

use dungeon_bfs::Shape;

use super::comparison::Comparison;
use crate::args::EngineName;

/// The seconds that one grid took on both engines. The GPU's include its upload.
#[derive(Clone, Copy)]
pub struct Race {
    shape: Shape,
    cpu: f64,
    gpu: f64,
}

impl Race {
    pub fn of(comparison: &Comparison) -> Option<Self> {
        let [cpu, gpu] = [EngineName::Cpu, EngineName::Gpu].map(|engine| comparison.seconds(engine));
        Some(Self { shape: comparison.shape, cpu: cpu?, gpu: gpu? })
    }
}

/// A sentence on the races of one kind of grid. A win counts only if all bigger grids were won too.
pub fn verdict(mut races: Vec<Race>, starting_seconds: f64) -> String {
    races.sort_by_key(|race| race.shape.cell_count());
    let first_win = |handicap: f64| {
        races.iter().rev().take_while(|race| race.gpu + handicap < race.cpu).last().map(|race| race.shape)
    };
    let largest = races.last().map(|race| race.shape.to_string()).unwrap_or_default();
    match (first_win(0.0), first_win(starting_seconds)) {
        (None, _) if races.iter().all(|race| race.gpu >= race.cpu) => {
            format!("the GPU never won, up to {largest}.")
        }
        (None, _) => format!("the GPU won on a smaller grid, but not on {largest}."),
        (Some(warm), None) => {
            format!("the GPU wins from {warm} once it has started; with its start-up, not up to {largest}.")
        }
        (Some(warm), Some(cold)) => {
            format!("the GPU wins from {warm} once it has started, and from {cold} with its start-up.")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_win_counts_from_the_size_at_which_it_lasts() {
        let verdict = |gpu_seconds: [f64; 3], starting: f64| {
            let sizes = [(4, 0.8), (1, 0.01), (2, 0.1)].into_iter().zip(gpu_seconds);
            let race = |((side, cpu), gpu)| Race { shape: Shape::new(side, side, side).unwrap(), cpu, gpu };
            verdict(sizes.map(race).collect(), starting)
        };
        assert_eq!(
            verdict([0.1, 0.02, 0.05], 0.2),
            "the GPU wins from 2x2x2 once it has started, and from 4x4x4 with its start-up."
        );
        assert!(
            verdict([0.1, 0.001, 0.2], 1.0)
                .contains("from 4x4x4 once it has started; with its start-up, not")
        );
        assert_eq!(verdict([1.0, 1.0, 1.0], 0.0), "the GPU never won, up to 4x4x4.");
        assert!(verdict([1.0, 0.001, 1.0], 0.0).contains("not on 4x4x4"));
    }
}
