//! What a search at any angle leaves: each cell's cost, and its *anchor*, the cell where its last leg begins.

use crate::grid::brick::EDGE;
use crate::grid::pages::{CellNumber, Pages};
use crate::{Cell, Error, Flood, Grid, Labels, Query, Route, memory};

pub(crate) struct Anchors {
    pub grid: Grid,
    pub pages: Pages,
    /// By a cell's number, with infinity for rock and unreached cells.
    pub costs: Vec<f64>,
    /// Likewise. A start is its own anchor.
    pub anchors: Vec<CellNumber>,
}

impl Anchors {
    /// The cell lies in the grid.
    #[inline]
    pub fn cost(&self, cell: Cell) -> f64 {
        self.costs[self.pages.number(&self.grid, cell) as usize]
    }

    /// The cell has been reached.
    pub fn anchor(&self, cell: Cell) -> Cell {
        self.pages.cell(self.anchors[self.pages.number(&self.grid, cell) as usize])
    }

    /// The first of the cheapest, if any is reached.
    pub fn nearest_of(&self, cells: impl Iterator<Item = Cell>) -> Option<Cell> {
        cells
            .filter(|&cell| self.cost(cell).is_finite())
            .min_by(|&a, &b| self.cost(a).total_cmp(&self.cost(b)))
    }

    pub fn flood(&self) -> Flood {
        let of_page = |costs: &[f64; 16]| Flood::of(&costs.map(|cost| cost as f32));
        self.costs.as_chunks().0.iter().map(of_page).fold(Flood::default(), Flood::join)
    }

    pub fn route_to(&self, cell: Cell) -> Result<Route, Error> {
        Route::follow_anchors(cell, |cell| self.anchor(cell))
    }

    pub fn for_each_row(&self, mut visit: impl FnMut(&[f32]) -> Result<(), Error>) -> Result<(), Error> {
        let [levels, rows, columns] = self.grid.shape().sides();
        let mut costs = memory::filled(columns.div_ceil(EDGE), [0.0; EDGE])?;
        for (level, row) in (0..levels).flat_map(|level| (0..rows).map(move |row| (level, row))) {
            let (first_brick, bit) = self.grid.layout().locate(Cell::new(level, row, 0));
            for (brick, in_brick) in (first_brick..).zip(&mut costs) {
                let exact = &self.costs[self.pages.first_of(brick) as usize + bit..][..EDGE];
                *in_brick = std::array::from_fn(|column| exact[column] as f32);
            }
            visit(&costs.as_flattened()[..columns])?;
        }
        Ok(())
    }

    /// Each cell gets the label of the start that its anchors lead to.
    pub fn nearest(&self, query: &Query, labels: &Labels) -> Result<Labels, Error> {
        let shape = self.grid.shape();
        let index_of = |number: CellNumber| shape.index_of(self.pages.cell(number));
        let mut nearest = Labels::new(shape)?;
        let values = &mut nearest.values[..];
        query.starts().for_each(|start| values[shape.index_of(start)] = labels.label(start));
        let mut unlabelled = Vec::new();
        for (mut number, _) in (0..=CellNumber::MAX).zip(&self.costs).filter(|(_, cost)| cost.is_finite()) {
            while values[index_of(number)] == 0 && self.anchors[number as usize] != number {
                memory::push(&mut unlabelled, number)?;
                number = self.anchors[number as usize];
            }
            let label = values[index_of(number)];
            unlabelled.drain(..).for_each(|number| values[index_of(number)] = label);
        }
        Ok(nearest)
    }
}
