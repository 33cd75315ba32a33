//! The native half of the Python package. `dungeon_bfs/` brings arguments into the forms taken here.

mod arguments;
mod engines;
mod errors;
mod results;

use arguments::{Places, Values, Volume};
use dungeon_bfs::{
    Answer, Array, Border, Cell, Clearance, Connectivity, Costs, Device, Error, Image, Method, Metric, Place,
    Progress, Query, Reader, Solver, Tortuosity, Weights,
};
use engines::{Methods, Options, locked};
use errors::{CheckError, GpuError, raised, raised_at};
use numpy::{PyReadonlyArray2, PyReadwriteArray1};
use pyo3::prelude::*;
use results::{Coordinates, FieldArray, SearchTree};

/// A grid with its rules, and how to search it.
#[pyclass(frozen)]
struct Searcher {
    /// A query that has all but its places.
    template: Query,
    /// What it was made of, for other rules and for pickling. The query is for a point that is not snapped.
    for_a_point: Query,
    costs: Costs,
    weights: Option<Weights>,
    image: Option<Image>,
    border: Border,
    options: Options,
    methods: Methods,
}

/// What `Grid.tortuosity` is made of. It arrives as a dict.
#[derive(IntoPyObject)]
struct Figures<'py> {
    porosity: f64,
    percolating_porosity: f64,
    min: Option<f64>,
    mean: Option<f64>,
    std: Option<f64>,
    /// The reached cells of the far face, and a value for each.
    cells: Coordinates<'py>,
    values: Vec<f64>,
    profile: Vec<Option<f64>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Rules {
    connectivity: String,
    spacing: [f64; 3],
    counts_steps: bool,
    cuts_corners: bool,
    contrast: f64,
    method: String,
    radius: Option<f64>,
    opens_border: bool,
    snap: f64,
}

fn connectivity(name: &str) -> Connectivity {
    match name {
        "any" => Connectivity::Any,
        "8" | "26" => Connectivity::Corners,
        "18" => Connectivity::Edges,
        _ => Connectivity::Faces,
    }
}

impl Rules {
    fn method(&self) -> Method {
        match self.method.as_str() {
            "wavefronts" => Method::Wavefronts,
            "guided" => Method::Guided,
            _ => Method::Auto,
        }
    }

    fn costs(&self) -> Result<Costs, Error> {
        let metric = if self.counts_steps { Metric::Steps } else { Metric::Euclidean };
        let costs = Costs::new()
            .with_connectivity(connectivity(&self.connectivity))
            .with_metric(metric)
            .with_spacing(self.spacing)?;
        Ok(if self.cuts_corners { costs } else { costs.without_corner_cutting() })
    }
}

impl Searcher {
    fn query(&self, limit: f64) -> PyResult<Query> {
        let query = self.template.clone().with_limit(limit).map_err(raised)?;
        // It is the route that the check holds to a radius.
        Ok(if self.options.check && query.radius().is_some() { query.with_route() } else { query })
    }

    /// Runs work that is about as much as so many searches of the whole grid.
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        searches: usize,
        work: impl FnOnce(&mut Solver, &Progress) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let work = engines::bind_solver(py, self.options, &self.methods, work);
        engines::report_outcome(py, engines::run(py, self.is_short(searches), work)?)
    }

    fn is_short(&self, search_count: usize) -> bool {
        let cell_count = self.template.grid().shape().cell_count().saturating_mul(search_count as u64);
        self.options.device == Device::Cpu && cell_count <= engines::MOST_CELLS_OF_SHORT_WORK
    }

    /// Runs work on the clearance of the query's grid.
    fn with_clearance<T: Send + 'static>(
        &self,
        py: Python,
        query: Query,
        work: impl FnOnce(Clearance, &mut Solver) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let clearance = Clearance::new(&query).with_threads(self.options.threads()).with_border(self.border);
        self.run(py, 1, |solver, progress| work(clearance.with_progress(progress), solver))
    }

    /// Gives the query its places, and solves it.
    fn solve(
        &self,
        py: Python,
        with_places: impl FnOnce() -> Result<Query, Error> + Send + 'static,
    ) -> PyResult<Answer> {
        self.run(py, 1, move |solver, _| solver.solve(&with_places()?))
    }

    fn solve_pair(&self, py: Python, starts: &Places, exits: &Places, query: Query) -> PyResult<Answer> {
        let [starts, exits] = [starts.to_list(py, false)?, exits.to_list(py, false)?];
        self.solve(py, move || query.with_places(&starts, &exits))
    }
}

#[pymethods]
impl Searcher {
    #[new]
    fn new(
        py: Python,
        mask: Values,
        weights: Option<Values>,
        image: Option<Values>,
        rules: Rules,
        options: Options,
    ) -> PyResult<Self> {
        let weights = weights.map(|it| it.read(py, Array::to_weights, Reader::into_weights)).transpose()?;
        let image = image.map(|it| it.read(py, Array::to_image, Reader::into_image)).transpose()?;
        // The values come first, so that too many of them are refused at once.
        let grid = mask.read(py, Array::to_grid, Reader::into_mask)?;
        let build = || {
            let mut costs = rules.costs()?;
            if let Some(weights) = &weights {
                costs = costs.with_weights(weights);
            }
            if let Some(image) = &image {
                costs = costs.with_image(image, rules.contrast)?;
            }
            let for_a_point = Query::new(&grid).with_method(rules.method()).with_costs(&costs)?;
            let template = for_a_point.clone().with_snap(rules.snap)?;
            let border = if rules.opens_border { Border::Open } else { Border::Closed };
            Ok(Self {
                template,
                for_a_point,
                costs,
                weights,
                image,
                border,
                options,
                methods: Methods::default(),
            })
        };
        let mut searcher = py.detach(build).map_err(raised)?;
        if let Some(radius) = rules.radius {
            let template = searcher.template.clone();
            searcher.template =
                searcher.with_clearance(py, template, move |clearance, _| clearance.fit(radius))?;
        } else if options.device == Device::Gpu {
            // Any work tells of a GPU that is missing, and that should not wait for the first search.
            searcher.run(py, 0, |_, _| Ok(()))?;
        }
        Ok(searcher)
    }

    fn distance(&self, py: Python, starts: Places, exits: Places, limit: f64) -> PyResult<f64> {
        Ok(self.solve_pair(py, &starts, &exits, self.query(limit)?)?.distance().unwrap_or(f64::INFINITY))
    }

    fn distances(
        &self,
        py: Python,
        starts: PyReadonlyArray2<usize>,
        exits: PyReadonlyArray2<usize>,
        limit: f64,
        first_row: usize,
    ) -> PyResult<Vec<f64>> {
        let template = self.query(limit)?;
        let pair = |(row, (start, exit)): (usize, (Cell, Cell))| {
            let query = template.clone().with_places(&[start.into()], &[exit.into()]);
            query.map_err(|error| raised_at(&format!("row {row}: "), error))
        };
        let rows = (first_row..).zip(arguments::cells(&starts)?.zip(arguments::cells(&exits)?));
        let queries = py.detach(|| rows.map(pair).collect::<PyResult<Vec<Query>>>())?;
        let answers = self.run(py, queries.len(), move |solver, _| solver.solve_many(&queries))?;
        Ok(answers.iter().map(|answer| answer.distance().unwrap_or(f64::INFINITY)).collect())
    }

    /// Raises what a search from any of `cells` would, with `prefix` and its row.
    fn validate_cells(
        &self,
        py: Python,
        cells: PyReadonlyArray2<usize>,
        limit: f64,
        prefix: &str,
    ) -> PyResult<()> {
        let template = self.query(limit)?;
        for (row, cell) in arguments::cells(&cells)?.enumerate() {
            py.check_signals()?;
            template
                .clone()
                .with_starts([cell])
                .map_err(|error| raised_at(&format!("{prefix}row {row}: "), error))?;
        }
        Ok(())
    }

    fn route<'py>(
        &self,
        py: Python<'py>,
        starts: Places,
        exits: Places,
        limit: f64,
    ) -> PyResult<Option<Coordinates<'py>>> {
        let answer = self.solve_pair(py, &starts, &exits, self.query(limit)?.with_route())?;
        answer.route().map(|route| results::route(py, route, &answer)).transpose()
    }

    /// Fills the array, which has a value for each cell.
    fn clearance(&self, py: Python, mut values: PyReadwriteArray1<f32>) -> PyResult<()> {
        let clearance = Clearance::new(&self.template).with_threads(self.options.threads());
        let values = values.as_slice_mut()?;
        let is_short = values.len() as u64 <= engines::MOST_CELLS_OF_SHORT_WORK;
        engines::interruptible(py, is_short, |progress| clearance.with_progress(progress).copy_to(values))?
            .map_err(raised)
    }

    fn widest(&self, py: Python, starts: Places, exits: Places, limit: f64) -> PyResult<f64> {
        let [starts, exits] = [starts.to_list(py, false)?, exits.to_list(py, false)?];
        self.with_clearance(py, self.query(limit)?, move |clearance, solver| {
            Ok(clearance.widest(&starts, &exits, |query| solver.solve(query))?.radius().unwrap_or_default())
        })
    }

    fn tree(&self, py: Python, starts: Places, limit: f64, has_directions: bool) -> PyResult<SearchTree> {
        let starts = starts.to_list(py, false)?;
        let query = self.query(limit)?.with_field();
        let query = if has_directions { query.with_directions() } else { query };
        self.run(py, 1, move |solver, _| {
            let are_cells = starts.iter().all(|start| matches!(start, Place::Cell(_)));
            let query = query.with_starts(starts)?;
            // The starts stay where they have snapped to, whichever cell the tree is asked about.
            let query = if are_cells { query.clone().with_starts(query.starts())? } else { query };
            Ok(SearchTree { answer: solver.solve(&query)?, query })
        })
    }

    fn tortuosity<'py>(
        &self,
        py: Python<'py>,
        axis: usize,
        is_at_any_angle: bool,
        outside: Option<Volume>,
    ) -> PyResult<Figures<'py>> {
        // A radius is refused below, and a snap does not move faces.
        let has_radius = self.template.radius().is_some();
        let mut like = if has_radius { &self.template } else { &self.for_a_point }.clone();
        if is_at_any_angle && !has_radius {
            let costs = self.costs.clone().with_connectivity(Connectivity::Any);
            like = py.detach(|| like.with_costs(&costs)).map_err(raised)?;
        }
        let outside = outside.as_ref().map(Volume::array).transpose()?;
        let outside = py.detach(|| outside.map(|array| array.to_grid()).transpose()).map_err(raised)?;
        let measure = move |solver: &mut Solver, _: &Progress| match &outside {
            Some(outside) => Tortuosity::of_sample(axis, &like, outside, |query| solver.solve(query)),
            None => Tortuosity::along(axis, &like, |query| solver.solve(query)),
        };
        let found = self.run(py, 2, measure)?;
        Ok(Figures {
            porosity: found.porosity,
            percolating_porosity: found.percolating_porosity,
            min: found.min,
            mean: found.mean,
            std: found.std,
            cells: results::coordinates(py, found.values.iter().map(|&(cell, _)| cell))?,
            values: found.values.iter().map(|&(_, value)| value).collect(),
            profile: found.profile,
        })
    }

    /// Fills the arrays with what would make this grid again. Values in rock are left as they are.
    fn fill_arrays(
        &self,
        mut mask: PyReadwriteArray1<bool>,
        weights: Option<PyReadwriteArray1<f32>>,
        image: Option<PyReadwriteArray1<f64>>,
    ) -> PyResult<()> {
        let grid = self.for_a_point.grid();
        results::fill_open(grid, &mut mask, |_| Some(true))?;
        if let Some((own, mut array)) = self.weights.as_ref().zip(weights) {
            results::fill_open(grid, &mut array, |cell| own.weight(cell))?;
        }
        if let Some((own, mut array)) = self.image.as_ref().zip(image) {
            results::fill_open(grid, &mut array, |cell| own.value_at(cell))?;
        }
        Ok(())
    }

    fn methods(&self) -> Vec<(String, u64)> {
        locked(&self.methods).iter().map(|(algorithm, &count)| (algorithm.to_string(), count)).collect()
    }

    /// Fills `fields`, which has a value for each cell and each item of `starts`.
    fn fields(
        &self,
        py: Python,
        starts: Vec<Places>,
        limit: f64,
        mut fields: PyReadwriteArray1<f32>,
    ) -> PyResult<()> {
        let template = self.query(limit)?;
        let mut queries = Vec::new();
        for (index, places) in starts.iter().enumerate() {
            py.check_signals()?;
            let places = places.to_list(py, false)?;
            let prefix = if starts.len() > 1 { format!("place {index}: ") } else { String::new() };
            queries.push(
                py.detach(|| template.clone().with_starts(places))
                    .map_err(|error| raised_at(&prefix, error))?,
            );
        }
        let fields = fields.as_slice_mut()?;
        let work = engines::bind_solver(py, self.options, &self.methods, |solver, _| {
            solver.fill_fields(&queries, fields)
        });
        engines::report_outcome(py, engines::interruptible(py, self.is_short(queries.len()), work)?)
    }

    /// Fills the arrays, which have a value for each cell.
    fn field(
        &self,
        py: Python,
        starts: Places,
        limit: f64,
        mut field: FieldArray,
        nearest: Option<PyReadwriteArray1<i32>>,
    ) -> PyResult<()> {
        let query = self.query(limit)?.with_field();
        let has_labels = nearest.is_some();
        let starts = starts.to_list(py, has_labels)?;
        let with_starts =
            move || if has_labels { query.with_nearest(&starts) } else { query.with_starts(starts) };
        let answer = self.solve(py, with_starts)?;
        field.fill(py, &answer)?;
        if let (Some(mut array), Some(labels)) = (nearest, answer.nearest()) {
            array.as_slice_mut()?.iter_mut().zip(labels.values()).for_each(|(value, &label)| *value = label);
        }
        Ok(())
    }
}

#[pymodule(gil_used = true)]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    let wait = wrap_pyfunction!(engines::wait_for_cancelled_searches, module)?;
    module.py().import("atexit")?.call_method1("register", (wait,))?;
    module.add_class::<Searcher>()?;
    module.add_class::<SearchTree>()?;
    module.add("GpuError", module.py().get_type::<GpuError>())?;
    module.add("CheckError", module.py().get_type::<CheckError>())
}
