//! What is worked out after any search: labels, directions, and the last touches to a route.

mod nearest;
mod plateaus;
mod predecessors;
pub(super) mod straightening;
pub(super) mod taut;

use super::PerCell;
use super::field::Distances;
use super::search_result::Steps;
use crate::pool::Pool;
use crate::rules::move_cost::has_free_moves;
use crate::{Error, Field, Query};

/// Adds the labels and the directions that `query` asks for to its field.
pub(super) fn trace_field(
    mut distances: Distances,
    steps: Option<Steps>,
    query: &Query,
    pool: &Pool,
) -> Result<Box<PerCell>, Error> {
    let labels = query.labels.as_deref();
    let (nearest, directions) = match (&mut distances, steps, &query.costs) {
        (Distances::Minutes(stamps, _), ..) => {
            stamps.share_like(pool);
            let nearest =
                labels.map(|labels| nearest::by_minutes(query, labels, stamps, pool)).transpose()?;
            (
                nearest,
                query
                    .wants
                    .directions
                    .then(|| predecessors::directions_in_minutes(stamps, pool))
                    .transpose()?,
            )
        }
        (Distances::Costs(field), Some(steps), Some(costs)) => {
            let mut directions = predecessors::directions_in_costs(field, &steps, pool)?;
            drop(steps);
            if has_free_moves(query.grid(), &costs.rules) {
                plateaus::shorten(&mut directions, query.grid(), &costs.rules, field)?;
            }
            let nearest = labels.map(|labels| nearest::by_directions(query, labels, &directions, pool));
            (nearest.transpose()?, query.wants.directions.then_some(directions))
        }
        (Distances::Legs(anchors), ..) => {
            (labels.map(|labels| anchors.nearest(query, labels)).transpose()?, None)
        }
        (Distances::Costs(_), ..) => (None, None),
    };
    let terrain = query.costs.clone().map(|costs| (query.grid().clone(), costs));
    Ok(Box::new(PerCell { field: Field(distances), nearest, directions, terrain }))
}
