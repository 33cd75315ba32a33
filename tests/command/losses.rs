//! No file is lost or left behind, and nothing hostile reaches the terminal.

use std::fs;

use crate::common::{Finished, SAMPLE, command, dungeon, finish};
use crate::{assert_run, shell};

fn names(folder: &tempfile::TempDir) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_file_behind_a_standard_stream_is_not_replaced() {
    for script in [
        "$0 --field in < in",
        // Elsewhere, /dev/stdout is no link to the file.
        #[cfg(target_os = "linux")]
        "cp in copy; $0 copy --field /dev/stdout >> in",
        "cp in copy; $0 copy --picture in >> in",
    ] {
        let (run, folder) = shell(script);
        assert_run(&run, 2, "", &["would be overwritten"]);
        assert_eq!(fs::read_to_string(folder.path().join("in")).unwrap(), SAMPLE);
    }
}

#[test]
fn an_output_does_not_become_a_slice_of_the_folder_that_is_read() {
    let (run, _) = shell("mkdir scan; $0 scan --from top --field scan/field.tif");
    assert_run(&run, 2, "", &["a slice of the folder"]);
}

#[test]
fn a_limit_on_file_size_is_an_error_that_leaves_no_draft() {
    let (run, folder) = shell("ulimit -f 8; $0 generate open --shape 40 | $0 --field out.npy > /dev/null");
    assert_run(&run, 1, "", &["cannot write out.npy"]);
    assert_eq!(names(&folder), ["in"]);
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_no_other() {
    let (run, folder) = shell(
        "printf earlier > out.npy; ulimit -f 8; $0 generate open --shape 40 | $0 --field out.npy > /dev/null",
    );
    assert_run(&run, 1, "", &["cannot write out.npy"]);
    assert_eq!(fs::read_to_string(folder.path().join("out.npy")).unwrap(), "earlier");
    assert_eq!(names(&folder), ["in", "out.npy"]);
}

#[test]
fn a_limit_on_file_size_is_an_error_on_standard_output_too() {
    let (run, _) = shell("ulimit -f 1; $0 generate open > out");
    assert_run(&run, 1, "", &["standard output", "too large"]);
}

/// Runs the binary with standard output closed.
fn behind_a_closed_pipe(args: &str, folder: &tempfile::TempDir) -> Finished {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    finish(command(args.split(' ')).current_dir(folder).stdout(writer), "")
}

#[test]
fn files_are_written_and_verdicts_stand_behind_a_closed_pipe() {
    // The route is longer than the buffer, so it meets the closed pipe before the field is written.
    let (_, folder) = shell("$0 generate snake --shape 1x401x401 > snake");
    assert_run(&behind_a_closed_pipe("snake --route --field out.npy", &folder), 0, "", &[]);
    assert_eq!(fs::metadata(folder.path().join("out.npy")).unwrap().len(), 128 + 4 * 401 * 401);
    assert_run(&behind_a_closed_pipe("stress -- true", &folder), 3, "", &["the solution fails"]);
    #[cfg(target_os = "linux")]
    assert_run(&behind_a_closed_pipe("snake --field /dev/full", &folder), 1, "", &["cannot write"]);
}

/// Sends the signal once a draft has been begun, and prints how the run ended.
fn signal_during_a_write(signal: &str) -> (Finished, tempfile::TempDir) {
    shell(&format!(
        "$0 generate snake --shape 1x3000x3000 > in
         $0 in --field out.npy > /dev/null 2>&1 & pid=$!
         until [ -n \"$(find . -name '.dungeon-*' -size +1 2> /dev/null)\" ] || [ -s out.npy ]; do
             kill -0 $pid || break
             sleep 0.005
         done
         kill -{signal} $pid; wait $pid; kill -l $?"
    ))
}

#[test]
fn a_signal_during_a_write_ends_the_run_and_leaves_no_draft() {
    for signal in ["TERM", "USR1"] {
        // The signal may also come after the write.
        let mut runs = std::iter::repeat_with(|| signal_during_a_write(signal)).take(30);
        let (run, folder) = runs.find(|(_, folder)| !folder.path().join("out.npy").exists()).unwrap();
        assert_eq!((run.out.trim(), names(&folder)), (signal, vec!["in".into()]));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_a_hangup_has_no_effect() {
    // The solution hangs up on its parent, which is then holding signals back.
    let (run, _) = shell("nohup $0 stress --shape 2 --count 1 -- sh -c 'kill -HUP $PPID; $0' $0");
    assert_run(&run, 0, "All 1 dungeon(s) agree, up to 2x2x2.\n", &[]);
}

#[test]
fn control_characters_in_a_name_are_shown_and_not_sent() {
    assert_run(&dungeon("no\x1B[2Jsuch", ""), 1, "", &["no\\u{1b}[2Jsuch"]);
    assert_run(&finish(&mut command(["no\nerror: such"]), ""), 1, "", &["no\\nerror: such"]);
}

#[test]
fn a_new_tiff_does_not_inherit_an_aux_xml_file() {
    let (run, folder) = shell(
        "echo '<a/>' | tee f.tif.aux.xml > f.npy.aux.xml; $0 in --dungeon 2 --field f.tif --nearest f.npy",
    );
    assert_run(&run, 0, "Trapped!\n", &[]);
    assert_eq!(names(&folder), ["f.npy", "f.npy.aux.xml", "f.tif", "in"]);
    let (run, folder) = shell("echo '<a/>' > f.tif.aux.xml; $0 in --dungeon 3 --field f.tif");
    assert_eq!((run.status, names(&folder)), (1, vec!["f.tif.aux.xml".into(), "in".into()]));
}

#[test]
#[cfg(target_os = "linux")]
fn an_inherited_descriptor_is_written_through() {
    let (run, folder) = shell("{ $0 in --dungeon 2 --field /dev/fd/3; printf end >&3; } 3>> out");
    assert_run(&run, 0, "Trapped!\n", &[]);
    let bytes = fs::read(folder.path().join("out")).unwrap();
    assert!(bytes.starts_with(b"\x93NUMPY") && bytes.ends_with(b"end"));
    assert_run(&shell("cp in out; $0 in --field /dev/fd/3 3< out").0, 1, "", &["not open for writing"]);
    assert_run(&shell("$0 in --field /dev/fd/3 3>> in").0, 2, "", &["would be overwritten"]);
}

#[test]
fn an_output_has_an_extension_of_its_format_or_none() {
    for options in [
        "in --field f.gpkg",
        "in --nearest f.1",
        "in --directions .csv",
        "in --picture f.tif",
        "tortuosity in --field f.shp",
        "stress --save f.npy -- true",
    ] {
        let (run, folder) = shell(&format!("$0 {options}"));
        assert_run(&run, 2, "", &["end its name in one of"]);
        assert_eq!(names(&folder), ["in"]);
    }
    assert_run(&shell("mkdir a.b; $0 in --dungeon 2 --field a.b/f --picture f.PNG").0, 0, "Trapped!\n", &[]);
}
