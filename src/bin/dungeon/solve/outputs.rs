//! The files that a field is written to.

use std::io::Write;
use std::path::Path;

use dungeon_bfs::{Answer, Query, VoxelSize};

use super::report;
use crate::args::SolveArgs;
use crate::failure::Failure;
use crate::output_file::{FIELD_ENDINGS, OutputFile, ensure_ending_is_true, ensure_nothing_is_lost};
use crate::picture;

const PICTURE_ENDINGS: [&str; 2] = ["png", "gif"];

pub struct Outputs {
    field: Option<OutputFile>,
    nearest: Option<OutputFile>,
    directions: Option<OutputFile>,
    picture: Option<OutputFile>,
    are_costs_lengths: bool,
}

impl Outputs {
    /// Fails now if a file cannot be written, or would replace another that the run needs.
    pub fn try_paths(args: &SolveArgs) -> Result<Self, Failure> {
        for path in args.field.iter().chain(&args.nearest).chain(&args.directions) {
            ensure_ending_is_true(path, &FIELD_ENDINGS)?;
        }
        args.picture.iter().try_for_each(|path| ensure_ending_is_true(path, &PICTURE_ENDINGS))?;
        let try_path = |path: Option<&Path>| path.map(OutputFile::try_path).transpose();
        let field = try_path(args.field.as_deref())?;
        let nearest = try_path(args.nearest.as_deref())?;
        let directions = try_path(args.directions.as_deref())?;
        let picture = try_path(args.picture.as_deref())?;
        let outputs: Vec<&OutputFile> =
            field.iter().chain(&nearest).chain(&directions).chain(&picture).collect();
        ensure_nothing_is_lost(args.input_paths(), &outputs)?;
        let are_costs_lengths = args.costs.option_that_needs_moves().is_none();
        Ok(Self { field, nearest, directions, picture, are_costs_lengths })
    }

    /// The answer has a field.
    pub fn write(
        &self,
        query: &Query,
        answer: &Answer,
        voxel_size: Option<&VoxelSize>,
    ) -> Result<(), Failure> {
        if let (Some(file), Some(field)) = (&self.field, answer.field()) {
            file.write(|out| field.write(file.format(voxel_size), out))?;
        }
        if let (Some(file), Some(labels)) = (&self.nearest, answer.nearest()) {
            file.write(|out| labels.write(file.format(voxel_size), out))?;
        }
        if let (Some(file), Some(directions)) = (&self.directions, answer.directions()) {
            file.write(|out| directions.write(file.format(voxel_size), out))?;
        }
        let Some(file) = &self.picture else { return Ok(()) };
        let title = format!("{}   {}", query.grid().shape(), report::headline(query, answer));
        let spacing = query.spacing();
        let unnamed = |size: &VoxelSize| if size.sizes() == [1.0; 3] { "cells" } else { "units" };
        let unit = spacing
            .as_ref()
            .filter(|_| self.are_costs_lengths)
            .map(|size| size.unit().unwrap_or(unnamed(size)));
        file.write(|out: &mut dyn Write| {
            picture::write(out, &file.name, &title, query, answer, spacing.as_ref().or(voxel_size), unit)
        })
    }
}
