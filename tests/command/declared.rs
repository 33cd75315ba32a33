//! What a file declares is applied, or refused by name.

use std::fs;

use crate::assert_run;
use crate::common::{Finished, command, dungeon, finish};

const ACROSS: &str = "--from west --to east --connectivity 26";
const IN_FEET: &str = r#"<PAMDataset><SRS>PROJCS["x",AUTHORITY["EPSG","2263"]]</SRS></PAMDataset>"#;

/// Runs on a file of `tests/volumes/odd`, with other files beside it, given by their endings.
fn run_on(name: &str, beside: &[(&str, &str)], options: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join(name);
    fs::copy(format!("tests/volumes/odd/{name}"), &copy).unwrap();
    for (ending, text) in beside {
        fs::write(copy.with_extension(ending), text).unwrap();
    }
    finish(command([name].into_iter().chain(options.split_whitespace())).current_dir(&folder), "")
}

fn band(entries: &str) -> String {
    format!("<PAMDataset><PAMRasterBand band=\"1\">{entries}</PAMRasterBand></PAMDataset>")
}

#[test]
fn sizes_that_are_no_lengths_stop_only_costs() {
    let world_file = [("tfw", "10\n0\n0\n-30\n5005\n8985\n")];
    for (name, beside, words) in [
        ("map-mercator.tif", &[][..], ["Mercator", "gdalwarp"]),
        ("map-goode.tif", &[], ["not known to be local", "gdalwarp"]),
        ("map-world-conic.tif", &[], ["not known to be local", "gdalwarp"]),
        ("map-compound-unmarked.tif", &[], ["names no unit", "GEOTIFF_VERSION=1.0"]),
        ("map-shifted.tif", &[("tif.aux.xml", IN_FEET)], ["map-shifted.tif.aux.xml", "gdalwarp"]),
        ("map-sheared.tif", &[], ["sheared", "gdalwarp"]),
        ("map-degrees.tif", &[], ["degrees", "gdalwarp"]),
        ("imagej-no-depth.tif", &[], ["no depth", "--spacing 1,0.00005,0.00005"]),
        ("plain.tif", &world_file, ["plain.tfw", "gdal_translate"]),
    ] {
        let run = |options: &str| run_on(name, beside, &format!("--open 0.. {options}"));
        assert_run(&run(ACROSS), 1, "", &words);
        assert_run(&run(&format!("{ACROSS} --spacing 2")), 0, "Escaped at a cost of 6.\n", &[]);
        assert_run(&run("--from west --to east"), 0, "Escaped in 3 minute(s).\n", &[]);
    }
}

#[test]
fn local_systems_give_costs_in_their_unit() {
    let same_system = IN_FEET.replace("2263", "32633");
    for (name, side_files, sizes) in [
        ("map-albers.tif", &[][..], "30 x 10 m;"),
        ("map-utm-without-code.tif", &[], "30 x 10 m;"),
        ("map-compound-metres.tif", &[], "30 x 10 m;"),
        ("map-compound-feet.tif", &[], "30 x 10 ftUS;"),
        ("map-shifted.tif", &[("tif.aux.xml", &*same_system)], "30 x 10 m;"),
    ] {
        let run = run_on(name, side_files, &format!("--open 0.. {ACROSS}"));
        assert_run(&run, 0, "Escaped at a cost of 30.\n", &[sizes]);
    }
}

#[test]
fn coordinates_name_the_cell_that_gdal_gives_them() {
    let options = "--open 0.. --from x=5025,y=8980 --to 0,0";
    assert_run(&run_on("map-negative-scale.tif", &[], options), 0, "Escaped in 2 minute(s).\n", &[]);
    let decimal_commas = [("tfw", "10,0\r\n0,0\r\n0,0\r\n-30,0\r\n5005,0\r\n8985,0\r\n")];
    assert_run(&run_on("plain.tif", &decimal_commas, options), 0, "Escaped in 2 minute(s).\n", &[]);
    let unread = run_on("plain.tif", &[("tab", "!table")], "--open 0.. --spacing 1 --from x=1,y=0 --to 0,0");
    assert_run(&unread, 1, "", &["origin of its own"]);
}

#[test]
fn a_vertical_scale_counts_only_from_geotiff_1_1() {
    let options = "--open 14 --from 0,2 --to 0,2";
    assert_run(&run_on("map-heights-1.1.tif", &[], options), 0, "Escaped in 0 minute(s).\n", &[]);
    assert_run(&run_on("map-heights-1.0.tif", &[], options), 1, "", &["vertical scale of 2"]);
}

#[test]
fn lengths_follow_the_spacing_unless_they_name_a_unit() {
    // Its cells are 0.5 um wide.
    let run = |table: &str, options: &str| {
        let options = format!("--open 0.. --from 0,0,0 --json {options}");
        run_on("imagej-size.tif", &[("csv", table)], &options)
    };
    let get_cost = |table: &str, options: &str| run(table, options).json()[0]["cost"].as_f64();
    assert_eq!(get_cost("", "--spacing 0.25 --to x=1,y=0,z=0"), Some(1.0));
    assert_eq!(get_cost("x (um),y (um),z (um)\n1,0,0", "--spacing 0.25 --to @imagej-size.csv"), Some(0.5));
    let unstated = "--to @imagej-size.csv --coordinates lengths --spacing";
    assert_eq!(get_cost("x,y,z\n1,0,0", &format!("{unstated} 4,0.25,0.5")), Some(1.0));
    assert_run(&run("x,y,z\n1,0,0", &format!("{unstated} 0.25")), 1, "", &["--spacing differs", "(um)"]);
    let on_map = run_on("map-albers.tif", &[], "--open 0.. --spacing 1 --from x=5025,y=8980 --to 0,0");
    assert_run(&on_map, 0, "Escaped at a cost of 2.\n", &[]);
}

#[test]
fn a_unit_stays_on_its_line() {
    let run = run_on(
        "imagej-forged-unit.tif",
        &[],
        "--open 0.. --from top --to bottom --radius widest --connectivity 6",
    );
    let unit = "m\\nTrapped!\\u{1b}[2J";
    let out =
        format!("Escaped at a cost of 1.\nThe widest body that gets through has a radius of 1.5 {unit}.\n");
    assert_run(&run, 0, &out, &[unit]);
}

#[test]
fn a_turned_raster_keeps_its_lengths_and_its_places() {
    let options = "--open 0.. --from x=5003,y=8996 --to x=5027,y=9014 --connectivity 26";
    assert_run(&run_on("map-turned.tif", &[], options), 0, "Escaped at a cost of 30.\n", &["10 x 10 m"]);
}

#[test]
fn values_go_by_the_file_beside_them() {
    // The values are 100, 300, 7 and 100.
    for (entries, open, out) in [
        ("<NoDataValue>7</NoDataValue>", "0..", "Trapped!\n"),
        ("<Scale>2</Scale><Offset>-14</Offset>", "1..", "Trapped!\n"),
        ("<Metadata><MDI key=\"STATISTICS_MEAN\">7</MDI></Metadata>", "1..", "Escaped in 3 minute(s).\n"),
    ] {
        let options = format!("--open {open} --from west --to east");
        assert_run(&run_on("plain.tif", &[("tif.aux.xml", &band(entries))], &options), 0, out, &[]);
    }
    let no_data = band("<NoDataValue>7</NoDataValue>");
    assert_run(
        &run_on("level-L.png", &[("png.aux.xml", &no_data)], "--open 7"),
        1,
        "",
        &["no-data", "gdal_translate"],
    );
    assert_run(&run_on("transparent.png", &[], "--open 7"), 1, "", &["value 7 transparent"]);
    for name in ["map-heights.tif", "imagej-heights.tif"] {
        assert_run(&run_on(name, &[], "--open 7"), 1, "", &["vertical scale of 0.1"]);
    }
}

/// Release 0.3 wrote it from the west of `map-heights.tif`, and kept that file's vertical scale.
#[test]
fn an_older_field_of_a_raster_of_heights_has_its_own_values() {
    let run =
        |open: &str| run_on("field-of-0.3-heights.tif", &[], &format!("--open {open} --from west --to east"));
    assert_run(&run("0..3"), 0, "Escaped in 3 minute(s).\n", &[]);
    assert_run(&run("0..2"), 0, "Trapped!\n", &["has no exit"]);
}

#[test]
fn a_field_declares_its_unreached_cells_as_missing() {
    let folder = tempfile::tempdir().unwrap();
    let run = |options: &str| finish(command(options.split_whitespace()).current_dir(&folder), "1 1 4 S.#.");
    assert_eq!(run("--field f.tif").status, 0);
    assert_run(&run("f.tif --open=-5.. --from west --to east"), 0, "Trapped!\n", &["no open cell"]);
}

#[test]
fn a_refusal_gives_the_true_cause() {
    for (file, words) in
        [("P1\n2 1\n0 1\n", "PBM"), ("P3\n1 1\n255\n1 2 3\n", "PPM"), ("P2\n2 1\n7\n7 8\n", "greatest")]
    {
        assert_run(&dungeon("--open 7 --from 0,0", file), 1, "", &[words]);
    }
    let table = [("csv", "x,y\nnan,8980\n")];
    let with_nan =
        run_on("map-masked.tif", &table, "--open 0.. --from @map-masked.csv --coordinates lengths");
    assert_run(&with_nan, 1, "", &["x is \"nan\", not a number"]);
    let as_cell = run_on("map-masked.tif", &[], "--open 0.. --from 8985,5005");
    assert_run(&as_cell, 1, "", &["x=NUMBER,y=NUMBER", "x from 5000 to 5040"]);

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("zarr.json"), "{}").unwrap();
    assert_run(&finish(&mut command([folder.path()]), ""), 1, "", &["Zarr", "dungeon_bfs.Grid("]);
}
