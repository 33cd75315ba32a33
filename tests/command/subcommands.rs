//! `generate`, `bench`, `devices`, `completions` and the help.

use std::collections::HashSet;

use dungeon_bfs::{Cell, Cpu, Engine, Query, Reader, Shape};

use serde_json::json;

use crate::assert_run;
use crate::common::{command, dungeon, finish};

fn checksum(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}

/// Users keep seeds in place of files, so these sums must never change.
#[test]
fn a_seed_gives_the_same_bytes_in_every_release() {
    let kinds = ["open", "rubble", "caves", "maze", "snake", "trapped", "mix", "mix --density 45%"];
    let sum = |kind: &str| {
        checksum(&dungeon(&format!("generate {kind} --shape 13x22x35 --count 40 --seed 7"), "").out)
    };
    assert_eq!(
        kinds.map(sum),
        [1974639813, 1575347877, 1885505496, 4115501863, 2694024051, 297424991, 4292999610, 2568126577]
    );
}

#[test]
fn each_kind_is_what_it_says_at_any_shape() {
    for shape in ["1x1x3", "3x1x1", "1x8x5", "2x3x2", "6x7x8"] {
        let escapes = |kind: &str| {
            let text = dungeon(&format!("generate {kind} --shape {shape} --count 20"), "").out;
            let answers = dungeon("--json --check", text).json();
            assert_eq!(answers.len(), 20);
            answers.iter().filter(|answer| !answer["minutes"].is_null()).count()
        };
        let kinds =
            ["open", "maze", "snake", "rubble --density 0", "caves --density 0", "trapped --density 0"];
        assert_eq!(kinds.map(escapes), [20, 20, 20, 20, 20, 0], "{shape}");
        assert!(escapes("mix") > 0);
    }
}

#[test]
fn density_is_the_share_of_rock() {
    for kind in ["rubble", "caves"] {
        let text = dungeon(&format!("generate {kind} --shape 50 --density 0.4"), "").out;
        let open = Reader::new(text.as_bytes()).next().unwrap().unwrap().grid().open_count();
        assert!((72_000..78_000).contains(&open), "{kind}: {open}");
    }
}

#[test]
fn impossible_dungeons_are_bad_usage() {
    for args in
        ["open --shape 1", "trapped --shape 2", "maze --density 0.3", "rubble --density 30", "open --shape 0"]
    {
        assert_run(&dungeon(&format!("generate {args}"), ""), 2, "", &["error"]);
    }
}

#[test]
fn bench_times_each_search_on_each_engine() {
    let report = dungeon("bench --kind open --shape 10 --engine reference,cpu --json", "").json().remove(0);
    let rows = report["results"].as_array().unwrap();
    let named =
        rows.iter().map(|row| format!("{} {} {}", row["search"], row["engine"], row["cells_reached"]));
    assert_eq!(
        named.collect::<Vec<_>>().join(", ").replace('"', ""),
        "exit reference null, exit cpu null, flood reference 1000, flood cpu 1000"
    );
    assert!(rows.iter().all(|row| row["minutes"] == 27));
    assert!(dungeon("bench tests/sample.txt --engine cpu", "").out.ends_with("All answers agree.\n"));
}

#[test]
fn without_an_adapter_devices_says_how_to_get_one() {
    // No system has this backend beside the native ones.
    let run = finish(command(["devices"]).env("WGPU_BACKEND", "webgpu"), "");
    assert!(run.status == 0 && run.out.contains("mesa-vulkan-drivers"), "{run:?}");
}

#[test]
fn help_and_completions_know_the_options() {
    let help = dungeon("--help", "").out;
    assert!(["Engine:", "Input:", "Output:", "Examples:"].iter().all(|heading| help.contains(heading)));
    let short = dungeon("-h", "").out;
    assert!(
        short.lines().count() <= 36 && short.contains("--gpu") && !short.contains("--weights"),
        "{short}"
    );
    assert_run(&dungeon("--cpu", ""), 2, "", &["the CPU is the default"]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(dungeon(&format!("completions {shell}"), "").out.contains("no-fallback"), "{shell}");
    }
}

#[test]
fn tortuosity_counts_only_what_joins_both_faces() {
    // A pocket in the north-east corner touches one face alone, and so does all of the eastern column.
    let rows =
        dungeon("tortuosity - --json --check --connectivity 8 --spacing 4,3", "1 3 5\n.###.\n#.###\n#..##\n")
            .json();
    let figures =
        |axis: usize, key: &str| rows[axis - 1][key].as_f64().map(|figure| (figure * 1e4).round() / 1e4);
    assert_eq!(
        (rows.len(), figures(1, "porosity"), figures(1, "percolating_porosity")),
        (2, Some(0.3333), Some(0.2667))
    );
    let tortuosity = ["tortuosity_min", "tortuosity_mean", "tortuosity_std"].map(|key| figures(1, key));
    assert_eq!(tortuosity, [Some(1.125), Some(1.1875), Some(0.0625)]);
    assert_eq!(rows[0]["profile"][0], json!(null));
    assert_eq!(rows[0]["profile"][2].as_f64().map(|mean| (mean * 1e4).round()), Some(11875.0));
    assert_eq!((figures(2, "percolating_porosity"), figures(2, "tortuosity_mean")), (Some(0.0), None));
}

#[test]
fn bench_takes_costs_and_queries() {
    let report = dungeon(
        "bench --kind open --shape 2x3x4 --engine reference,cpu --connectivity 26 --queries - --json",
        "0,0,0 1,1,1\ntop bottom\n",
    )
    .json();
    assert_run(&dungeon("bench --queries -", "top bottom"), 2, "", &["only once"]);
    let row = &report[0]["results"][1];
    assert_eq!(
        [&row["kind"], &row["shape"], &row["dungeons"]],
        [&json!("open"), &json!([2, 3, 4]), &json!(2)]
    );
    assert!((row["cost"].as_f64().unwrap() - 3_f64.sqrt()).abs() < 1e-5);
}

#[test]
fn tortuosity_takes_several_files() {
    let rows = dungeon("tortuosity - tests/sample.txt --json", "1 1 3\n...\n").json();
    let files: Vec<_> = rows.iter().map(|row| row["file"].as_str().unwrap()).collect();
    assert_eq!(files, ["standard input", "tests/sample.txt", "tests/sample.txt", "tests/sample.txt"]);
}

#[test]
fn tortuosity_has_true_lengths_by_default_and_no_leak_between_rocks_that_touch() {
    let down =
        dungeon("tortuosity - --json --check", "1 5 4\n.###\n....\n....\n....\n....\n").json().remove(0);
    let straight = (0..4).map(|across| f64::from(across).hypot(4.0) / 16.0).sum::<f64>();
    assert!((down["tortuosity_mean"].as_f64().unwrap() - straight).abs() < 1e-6, "{down}");
    assert_eq!((&down["connectivity"], &down["spacing"]), (&json!("any"), &json!([1.0, 1.0, 1.0])));
    for (options, percolating) in
        [("", 0.0), ("--metric steps --connectivity 26 --no-corner-cutting", 0.0), ("--connectivity 26", 0.5)]
    {
        let rows = dungeon(&format!("tortuosity - --json {options}"), "1 2 2\n.#\n#.\n").json();
        assert_eq!(rows[0]["percolating_porosity"], percolating, "{options}");
    }
    assert_run(&dungeon("tortuosity - --metric steps", "1 1 2 .."), 2, "", &["--connectivity"]);
}

#[test]
fn tortuosity_leaves_out_what_is_outside_and_writes_each_field() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("core"), [2, 1, 0, 2].repeat(2)).unwrap();
    let run = |options: &str| {
        finish(command(format!("tortuosity core --raw 2x1x4 {options}").split(' ')).current_dir(&folder), "")
    };
    assert_eq!(run("--open 1..2 --outside 2 --json --field map.npy").json()[0]["porosity"], 0.5);
    let field = npyz::NpyFile::new(std::fs::File::open(folder.path().join("map-0.npy")).unwrap()).unwrap();
    assert_eq!(field.into_vec::<f32>().unwrap()[4..7], [f32::INFINITY, 1.0, f32::INFINITY]);
    assert!(folder.path().join("map-2.npy").exists() && !folder.path().join("map-1.npy").exists());
    assert_run(&run("--open 1 --outside 0..2"), 1, "", &["every open cell lies outside"]);
    assert_run(&run("--open 1 --field ."), 2, "", &["name of a file"]);
    std::fs::write(
        folder.path().join("core"),
        [f32::NAN, 1.0, 0.0, 2.0].map(f32::to_le_bytes).concat().repeat(2),
    )
    .unwrap();
    assert_eq!(run("--dtype <f4 --open 1 --outside nan --outside 2 --json").json()[0]["porosity"], 0.5);
}

#[test]
fn bench_gives_each_grid_a_row_and_compares_like_with_like() {
    let report = |more: &str| {
        dungeon(
            &format!("bench --kind open --shape 4,5,6 --shape 8 --engine reference,cpu --runs 1 {more}"),
            "",
        )
        .out
    };
    let cells = |line: &str| line.split('|').map(|cell| cell.trim().to_owned()).collect::<Vec<_>>();
    let table: Vec<_> = report("").lines().filter(|line| line.contains('|')).map(cells).collect();
    assert_eq!(table[0], ["grid", "reference", "CPU", "CPU cells/s"]);
    assert_eq!(table[2..].iter().map(|row| &row[0]).collect::<Vec<_>>(), ["open 4x5x6", "open 8³"]);
    assert!(report("--method auto").contains("reference by wavefronts, cpu by detours"));
    assert!(!report("--json").contains("detours"));
    assert_run(&dungeon("bench --gpu", ""), 2, "", &["--engine cpu,gpu"]);
}

#[test]
fn without_an_adapter_there_is_none_to_test() {
    let run = finish(command(["devices", "--test"]).env("WGPU_ADAPTER_NAME", "no such adapter"), "");
    assert_eq!((run.status, &*run.out), (4, ""));
}

#[test]
fn each_answer_names_its_method_and_stats_count_them() {
    let text = dungeon("generate open --shape 20 --count 2", "").out;
    for (options, method) in
        [("", "detours"), ("--method wavefronts", "wavefronts"), ("--connectivity 26", "a-star")]
    {
        let run = dungeon(&format!("--json --stats --check {options}"), &text);
        assert!(run.json().iter().all(|answer| answer["method"] == method), "{}", run.out);
        assert_eq!((&run.stats()["methods"], &run.stats()["checked"]), (&json!({ method: 2 }), &json!(2)));
    }
}

#[test]
fn a_gif_has_a_frame_for_each_minute_and_one_for_the_route() {
    let folder = tempfile::tempdir().unwrap();
    let draw = |name: &str| {
        let path = folder.path().join(name);
        let run = finish(command(["--picture"]).arg(&path), "1 2 3\nS#E\n...\n");
        (run.err, std::fs::read(path).unwrap())
    };
    let (warning, bytes) = draw("fronts.GIF");
    let frames = gif::Decoder::new(&bytes[..]).unwrap().into_iter().map(Result::unwrap);
    assert_eq!((&*warning, frames.count()), ("", 6));
}

#[test]
#[cfg(unix)]
fn an_output_is_not_written_under_the_name_of_another_format() {
    for option in ["--picture out.jpg", "--field out.png", "--nearest out.nii.gz", "--directions out.CSV"] {
        let (run, _) = crate::shell(&format!("$0 in {option}; status=$?; ls; exit $status"));
        crate::assert_run(&run, 2, "in\n", &["cannot be written"]);
    }
}

#[test]
fn bench_reports_the_other_grids_if_one_cannot_be_timed() {
    let run = dungeon("bench --engine cpu --runs 1 tests/sample.txt missing.txt tests/problem.txt", "");
    assert_eq!(run.status, 1);
    assert!(
        run.out.contains("sample.txt") && run.out.contains("problem.txt") && run.err.contains("missing.txt")
    );
}

/// The dungeons of `generate worst` in the judges' cube of 30.
fn generate_worst_cases() -> Vec<Query> {
    let text = dungeon("generate worst --shape 30 --seed 1", "").out;
    Reader::new(text.as_bytes()).map(Result::unwrap).collect()
}

#[test]
fn the_judges_cube_has_a_route_of_over_10_000_minutes() {
    let corridor = generate_worst_cases().pop().unwrap();
    let minutes = Cpu::new().solve(&corridor).unwrap().minutes();
    assert_eq!(minutes, Some(corridor.grid().open_count() - 1));
    assert!(minutes > Some(10_277), "{minutes:?}");
}

/// What a move adds to the level, the row and the column.
type Move = [isize; 3];

/// How a circular queue tells that it is empty.
#[derive(Clone, Copy, Debug)]
enum Emptiness {
    /// Head and tail wrap around, so a queue that is full looks empty.
    SameSlot,
    /// They count on, so a full queue overwrites its oldest entries.
    SameCount,
}

/// A contestant's breadth-first search.
fn minutes(query: &Query, capacity: usize, emptiness: Emptiness, moves: [Move; 6]) -> Option<u64> {
    let (start, exit) = query.starts().zip(query.exits()).next().unwrap();
    let mut queue = vec![(start, 0); capacity];
    let mut seen = HashSet::from([start]);
    let (mut head, mut tail) = (0, 1);
    while match emptiness {
        Emptiness::SameSlot => head % capacity != tail % capacity,
        Emptiness::SameCount => head != tail,
    } {
        let (cell, minute) = queue[head % capacity];
        head += 1;
        for next in moves.into_iter().map(|step| {
            Cell::from([0, 1, 2].map(|axis| cell.coordinates()[axis].wrapping_add_signed(step[axis])))
        }) {
            if next == exit {
                return Some(minute + 1);
            } else if query.grid().is_open(next) && seen.insert(next) {
                queue[tail % capacity] = (next, minute + 1);
                tail += 1;
            }
        }
    }
    None
}

#[test]
fn a_circular_queue_that_is_too_small_for_the_judges_cube_gets_an_answer_wrong() {
    let [up, down, north, south, west, east] =
        [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]];
    let shape = Shape::new(30, 30, 30).unwrap();
    let mut dungeons = generate_worst_cases();
    // The last is the long corridor, which has no wide frontier.
    dungeons.pop();
    for moves in [
        [up, down, north, south, west, east],
        [east, west, south, north, down, up],
        [north, east, down, south, west, up],
    ] {
        for emptiness in [Emptiness::SameSlot, Emptiness::SameCount] {
            let answers = |capacity: usize| -> Vec<_> {
                dungeons.iter().map(|query| minutes(query, capacity, emptiness, moves)).collect()
            };
            let right = answers(shape.cell_count() as usize + 1);
            for capacity in [512, 800, 1000, 1024, 1200] {
                assert_ne!(answers(capacity), right, "{capacity} {emptiness:?} {moves:?}");
            }
        }
    }
}
