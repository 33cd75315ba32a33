//! Geodesic tortuosity: how much longer the ways through a porous volume are than the straight one.

use crate::grid::rows::Rows;
use crate::rules::Rules;
use crate::{Answer, Cell, Connectivity, Costs, Error, Face, Field, Grid, Metric, Query, memory};

const FACES: [[Face; 2]; 3] =
    [[Face::Top, Face::Bottom], [Face::North, Face::South], [Face::West, Face::East]];

/// A volume's figures along one axis. A cell's tortuosity is its cost from the near face, divided by the straight
/// distance from that face's cell centres to its own.
///
/// [`Connectivity::Any`] is free of the grid's directions, and is what `dungeon tortuosity` uses.
///
/// ```
/// use dungeon_bfs::{Connectivity, Costs, Cpu, Engine, Grid, Query, Shape, Tortuosity};
///
/// let channel = Grid::from_fn(Shape::new(1, 4, 5)?, |cell| cell.row > 0 || cell.column == 0)?;
/// let rules = Query::new(&channel).with_costs(&Costs::new().with_connectivity(Connectivity::Any))?;
/// let mut cpu = Cpu::new();
/// let figures = Tortuosity::along(1, &rules, |query| cpu.solve(query))?;
/// assert_eq!(figures.percolating_porosity, 0.8);
/// assert_eq!(figures.min, Some(1.0));
/// assert!(figures.values.iter().any(|&(cell, ratio)| cell.column == 3 && (ratio - 2_f64.sqrt()).abs() < 1e-5));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tortuosity {
    /// The share of the sample's cells that are open.
    pub porosity: f64,
    /// The share of them that are connected to both faces.
    pub percolating_porosity: f64,
    /// The least of the `values`; `None` if nothing percolates.
    pub min: Option<f64>,
    /// Their mean.
    pub mean: Option<f64>,
    /// Their standard deviation, as a population.
    pub std: Option<f64>,
    /// The reached cells of the far face, each with its tortuosity.
    pub values: Vec<(Cell, f64)>,
    /// The mean tortuosity of the reached cells at each depth, dead ends included. It is `None` where there is none,
    /// and at depth 0.
    pub profile: Vec<Option<f64>>,
}

impl Tortuosity {
    /// Measures along the levels (axis 0), rows (1) or columns (2), under the costs of `like`, whose places are not
    /// used. It calls `solve` for a field and for a flood.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless the grid has two cells along the axis and the query no radius, and whatever `solve` gives.
    pub fn along(
        axis: usize,
        like: &Query,
        mut solve: impl FnMut(&Query) -> Result<Answer, Error>,
    ) -> Result<Self, Error> {
        let grid = like.grid();
        let shape = grid.shape();
        let Some(&depths @ 2..) = shape.sides().get(axis) else {
            return Err(Error::Invalid(format!("a {shape} grid cannot be crossed along axis {axis}")));
        };
        if like.radius().is_some() {
            return Err(Error::Invalid("tortuosity takes no radius".into()));
        }
        let in_minutes = Rules::default();
        let rules = like.costs.as_ref().map_or(&in_minutes, |costs| &costs.rules);
        let layer_distance = if rules.metric == Metric::Steps { 1.0 } else { rules.spacing[axis] };
        let [near, far] = FACES[axis];
        let answer = solve(&like.rules_only().with_starts([near])?.with_field())?;
        let far_face = Query::new(grid).with_exits([far])?;
        let field = answer.field().ok_or_else(|| Error::Disagreement("the search gave no field".into()))?;
        let mut values = Vec::new();
        for (cell, cost) in far_face.exits().filter_map(|cell| Some((cell, field.distance(cell)?))) {
            memory::push(&mut values, (cell, cost / ((depths - 1) as f64 * layer_distance)))?;
        }
        let ratio = |(depth, (sum, count)): (usize, (f64, u64))| {
            (depth > 0 && count > 0).then(|| sum / count as f64 / (depth as f64 * layer_distance))
        };
        let profile = layer_sums(field, axis)?.into_iter().enumerate().map(ratio).collect();
        drop(answer);

        // A cell touches both faces if it is connected to a reached cell of the far one. These are the cheapest
        // rules that connect the same cells: a move that cuts no corner can be made in straight ones.
        let connectivity = if rules.cuts_corners { rules.connectivity } else { Connectivity::Faces };
        let connections = Costs::new().with_connectivity(connectivity).with_metric(Metric::Steps);
        let back =
            Query::new(grid).with_costs(&connections)?.with_starts(values.iter().map(|&(cell, _)| cell))?;
        let percolating = solve(&back.with_flood())?.flood().map_or(0, |flood| flood.reached);

        let ratios = values.iter().map(|&(_, ratio)| ratio);
        let count = values.len() as f64;
        let mean = (count > 0.0).then(|| ratios.clone().sum::<f64>() / count);
        let variance =
            mean.map(|mean| ratios.clone().map(|ratio| (ratio - mean).powi(2)).sum::<f64>() / count);
        Ok(Self {
            porosity: grid.open_count() as f64 / shape.cell_count() as f64,
            percolating_porosity: percolating as f64 / shape.cell_count() as f64,
            min: ratios.reduce(f64::min),
            mean,
            std: variance.map(f64::sqrt),
            values,
            profile,
        })
    }

    /// As [`Tortuosity::along`], for a sample that does not fill its grid, such as a cylindrical core. The open cells
    /// of `outside` are rock, and do not count toward porosity.
    ///
    /// # Errors
    /// Also [`Error::Invalid`] if `outside` has another shape, or covers every open cell.
    pub fn of_sample(
        axis: usize,
        like: &Query,
        outside: &Grid,
        solve: impl FnMut(&Query) -> Result<Answer, Error>,
    ) -> Result<Self, Error> {
        outside.ensure_lines_up("the cells outside the sample", like.grid())?;
        let cells = outside.shape().cell_count();
        let share_inside = (cells - outside.open_count()) as f64 / cells as f64;
        let inside = like.grid().combined(outside, |open, outside| open & !outside)?;
        if share_inside == 0.0 || inside.open_count() == 0 && like.grid().open_count() > 0 {
            return Err(Error::Invalid("every open cell lies outside the sample".into()));
        }
        let mut sample = Query::new(&inside).with_method(like.method);
        if let Some(costs) = &like.costs {
            sample = sample.with_costs(&costs.given)?;
        }
        let mut figures = Self::along(axis, &sample, solve)?;
        figures.porosity /= share_inside;
        figures.percolating_porosity /= share_inside;
        Ok(figures)
    }
}

/// For each layer across the axis, the sum of its reached cells' costs, and their number.
fn layer_sums(field: &Field, axis: usize) -> Result<Vec<(f64, u64)>, Error> {
    let sides = field.shape().sides();
    // In C order, so many cells follow each other in one layer.
    let run: usize = sides[axis + 1..].iter().product();
    let mut sums = memory::filled(sides[axis], (0.0, 0))?;
    let mut layer = 0;
    let mut left_in_run = run;
    field.for_each_row(|mut costs| {
        while let Some(part) = costs.split_off(..costs.len().min(left_in_run)).filter(|part| !part.is_empty())
        {
            for &cost in part.iter().filter(|cost| cost.is_finite()) {
                sums[layer].0 += f64::from(cost);
                sums[layer].1 += 1;
            }
            left_in_run -= part.len();
            if left_in_run == 0 {
                layer = if layer + 1 == sides[axis] { 0 } else { layer + 1 };
                left_in_run = run;
            }
        }
        Ok(())
    })?;
    Ok(sums)
}
