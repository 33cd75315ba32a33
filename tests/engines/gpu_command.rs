//! The real binary under `--gpu`.

use dungeon_bfs::Adapter;

use crate::common::{SAMPLE, SAMPLE_ANSWERS, command, dungeon, finish};

pub const TESTS: [(&str, fn()); 12] = [
    ("any_angle_is_declined_once_with_a_way_on", any_angle_is_declined_once_with_a_way_on),
    (
        "pairs_go_to_the_cpu_unless_they_are_kept_on_the_gpu",
        pairs_go_to_the_cpu_unless_they_are_kept_on_the_gpu,
    ),
    ("only_a_software_adapter_is_remarked_on", only_a_software_adapter_is_remarked_on),
    ("answers_come_from_the_gpu", answers_come_from_the_gpu),
    ("easy_ground_is_searched_by_wavefronts", easy_ground_is_searched_by_wavefronts),
    ("a_corridor_takes_few_dispatches", a_corridor_takes_few_dispatches),
    ("small_dungeons_share_submissions", small_dungeons_share_submissions),
    ("devices_has_one_default", devices_has_one_default),
    (
        "the_engine_does_not_depend_on_how_many_lines_arrive",
        the_engine_does_not_depend_on_how_many_lines_arrive,
    ),
    ("bench_profiles_each_tuning", bench_profiles_each_tuning),
    ("bench_times_a_batch_of_fields", bench_times_a_batch_of_fields),
    ("bench_names_the_adapter", bench_names_the_adapter),
];

const ON_GPU: &str = "--gpu --no-fallback --check --json --stats";

fn answers_come_from_the_gpu() {
    assert_eq!(dungeon("--gpu --no-fallback --check", SAMPLE).out, SAMPLE_ANSWERS);
    let answers = dungeon("--gpu --json", SAMPLE).json();
    assert_eq!(answers.iter().map(|answer| &answer["engine"]).collect::<Vec<_>>(), ["gpu"; 2]);
}

fn only_a_software_adapter_is_remarked_on() {
    let is_software = dungeon(ON_GPU, SAMPLE).stats()["adapter"]["kind"] == "software";
    let run = finish(command(["--gpu"]).env_remove("XDG_RUNTIME_DIR").env_remove("DISPLAY"), SAMPLE);
    assert_eq!(run.out, SAMPLE_ANSWERS);
    assert_eq!(run.err.matches("software adapter").count(), usize::from(is_software), "{}", run.err);
    assert!(!run.err.contains("error"), "{}", run.err);
}

fn easy_ground_is_searched_by_wavefronts() {
    let text = dungeon("generate open --shape 70", "").out;
    let run = dungeon(ON_GPU, &text);
    assert_eq!(
        (run.json()[0]["method"].as_str(), run.stats()["wavefronts"].as_u64()),
        (Some("wavefronts"), Some(207))
    );
    assert_eq!(dungeon(&format!("{ON_GPU} --method guided"), &text).json()[0]["method"], "wavefronts");
}

fn a_corridor_takes_few_dispatches() {
    let run = dungeon(ON_GPU, dungeon("generate snake --shape 40", "").out);
    assert_eq!(run.json()[0]["minutes"], 400 * 41 - 2);
    assert!(run.stats()["dispatches"].as_u64().unwrap() < 1000, "{}", run.err);
}

fn small_dungeons_share_submissions() {
    let run = dungeon(ON_GPU, dungeon("generate mix --shape 12 --count 3000", "").out);
    assert!(run.json().iter().map(|answer| answer["dungeon"].as_u64().unwrap()).eq(1..=3000));
    assert!(run.stats()["submissions"].as_u64().unwrap() < 1000, "{}", run.err);
}

fn devices_has_one_default() {
    let adapters = dungeon("devices --json", "").json();
    assert_eq!(adapters.iter().filter(|adapter| adapter["default"] == true).count(), 1);
    assert_eq!(dungeon("devices", "").out.matches("the default").count(), 1);
}

fn bench_names_the_adapter() {
    let args = "bench --kind rubble --shape 24 --runs 1";
    let report = dungeon(&format!("{args} --json"), "").json().remove(0);
    let table = dungeon(args, "").out;
    let engines: Vec<_> = report["results"].as_array().unwrap().iter().map(|row| &row["engine"]).collect();
    assert_eq!(engines, ["reference", "cpu", "gpu"].repeat(2));
    assert!(table.contains(report["adapter"]["name"].as_str().unwrap()), "{table}");
    assert_eq!(table.contains("the verdict means nothing"), report["adapter"]["kind"] == "software");
    assert!(
        table.lines().last().unwrap().starts_with("- rubble: the GPU ") && table.contains("proof"),
        "{table}"
    );
    let on_gpu = &report["results"][5];
    let on_device = on_gpu["device_seconds"].as_f64();
    let has_clock = Adapter::all().iter().any(|adapter| adapter.is_default && adapter.has_timestamps);
    assert_eq!(on_device.is_some(), has_clock);
    assert!(on_device.is_none_or(|seconds| seconds > 0.0) && on_gpu["over_cpu"].is_f64());
}

fn pairs_go_to_the_cpu_unless_they_are_kept_on_the_gpu() {
    for (flags, engine, notes) in
        [("", "cpu", 1), ("--method wavefronts", "gpu", 0), ("--no-fallback", "gpu", 0)]
    {
        let queries = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&queries, "0,0,0 0,2,0\nwest east\n0,0,1 1,1,1\n").unwrap();
        let args = "--gpu --json --check tests/sample.txt --dungeon 1 --queries"
            .split(' ')
            .chain(queries.path().to_str());
        let run = finish(&mut command(args.chain(flags.split_whitespace())), "");
        assert_eq!(run.json().iter().map(|answer| &answer["engine"]).collect::<Vec<_>>(), [engine; 3]);
        assert_eq!(run.err.matches("note: pairs").count(), notes, "{}", run.err);
    }
}

fn the_engine_does_not_depend_on_how_many_lines_arrive() {
    for line_count in [1, 3] {
        let args = "--gpu --json tests/sample.txt --dungeon 1 --queries -";
        let answers = dungeon(args, "0,0,0 0,2,0\n".repeat(line_count)).json();
        assert_eq!(
            answers.iter().map(|answer| &answer["engine"]).collect::<Vec<_>>(),
            vec!["cpu"; line_count]
        );
    }
}

fn bench_profiles_each_tuning() {
    let args = "bench --engine gpu --kind rubble --shape 24 --runs 1 --threads 1 --profile --tuning";
    let report = dungeon(&format!("{args} single_workgroup_words=0,60000 --json"), "").json().remove(0);
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), 4);
    for (row, words) in results.iter().zip([0, 60_000]) {
        assert_eq!(row["tuning"]["single_workgroup_words"], words);
        let kernels = row["profile"].as_array().unwrap();
        let is_multi = |kernel: &serde_json::Value| kernel["kernel"].as_str().unwrap().contains("multi");
        assert_eq!(kernels.iter().any(is_multi), words == 0, "{row}");
        assert!(
            kernels.iter().all(|kernel| kernel["dispatches"].as_u64() > Some(0))
                && row["waiting_seconds"].is_f64()
        );
    }
    let run = dungeon(&format!("{args} unknown=1"), "");
    assert!(run.status == 2 && run.err.contains("single_workgroup_words"), "{run:?}");
}

fn bench_times_a_batch_of_fields() {
    let args = "bench --engine cpu,gpu --kind open --shape 10 --runs 1 --json --field --queries -";
    let report = dungeon(args, "0,0,0 1,1,1\n5,5,5 1,1,1\n9,9,9 1,1,1\n").json().remove(0);
    let floods = &report["results"].as_array().unwrap()[2..];
    assert_eq!(floods.iter().map(|row| &row["cells_reached"]).collect::<Vec<_>>(), [3000; 2], "{report}");
}

fn any_angle_is_declined_once_with_a_way_on() {
    let run = dungeon("--gpu --connectivity any", "1 1 2 SE\n".repeat(50));
    assert_eq!((run.out.lines().count(), run.err.matches("any angle").count()), (50, 1), "{}", run.err);
    let run = dungeon("tortuosity --gpu --no-fallback -", "1 1 2 ..");
    assert!(run.status == 4 && run.err.contains("--connectivity 26"), "{run:?}");
}
