//! Lists of places and of queries, as programs save them and people type them.

use std::fs;

use dungeon_bfs::Cell;

use crate::common::{command, finish};

const SIDES: [usize; 3] = [9, 30, 30];

/// The cells that the command finds in a list with `count` places to a row, or its message.
fn read_with(options: &str, grid: &[u8], text: &str, count: usize) -> Result<Vec<Cell>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("list"), text).unwrap();
    let asking = if count == 1 { "--from @list --limit 0 --field f.npy" } else { "--queries list --route" };
    let arguments = format!("{options} {asking} --json");
    let run = finish(command(arguments.split_whitespace()).current_dir(&folder), grid);
    if run.status != 0 {
        return Err(run.err);
    }
    let answer = &run.json()[0];
    let cell =
        |value: &serde_json::Value| Cell::from([0, 1, 2].map(|axis| value[axis].as_u64().unwrap() as usize));
    if count == 2 {
        let waypoints = answer["waypoints"].as_array().unwrap();
        return Ok(vec![cell(&waypoints[0]), cell(&waypoints[waypoints.len() - 1])]);
    }
    let field = fs::read(folder.path().join("f.npy")).unwrap();
    let [levels, rows, columns] = cell(&answer["shape"]).coordinates();
    let values = field[field.len() - 4 * levels * rows * columns..].chunks(4).enumerate();
    let starts = values.filter(|(_, value)| *value == [0; 4]);
    Ok(starts.map(|(at, _)| Cell::new(at / columns / rows, at / columns % rows, at % columns)).collect())
}

fn open_grid([levels, rows, columns]: [usize; 3]) -> Vec<u8> {
    format!("voxel {columns} {rows} {levels}\n").into()
}

fn read(text: &str, count: usize) -> Result<Vec<Cell>, String> {
    read_with("", &open_grid(SIDES), text, count)
}

fn read_on_one_level(text: &str, count: usize) -> Result<Vec<Cell>, String> {
    read_with("", &open_grid([1, 30, 30]), text, count)
}

fn places(text: &str) -> Result<Vec<Cell>, String> {
    let cell = |text: &str| serde_json::from_str::<[usize; 3]>(&format!("[{text}]")).unwrap().into();
    Ok(text.split(' ').map(cell).collect())
}

#[test]
fn cells_are_read_as_programs_save_them() {
    for text in [
        "1,2,4\n0,3,5\n",
        "Level,Row,Column\r\n1,2,4\r\n0,3,5",
        "x,y,z\n4,2,1\n5,3,0 # the last\n",
        ",z,y,x\n0,1,2,4\n1,0,3,5\n",
        "\tz\ty\tx\n0\t1\t2\t4\n1\t0\t3\t5\n",
        "#,z,y,x\n1,1,2,4\n2,0,3,5\n",
        ",0,1,2\n0,1,2,4\n1,0,3,5\n",
        "index,axis-0,axis-1,axis-2\n0.0,1.0,2.2,3.8\n1.0,-0.3,3.0,5.4\n",
        "label,centroid-0,centroid-1,centroid-2,area\n1,1,2,4,9\n2,0,3,5,9\n",
        "name;Z;Y;X;signal level\nsoma, left;1;2,2;4;17,5\n\"two\nlines\";0;3;5;\n",
        "colour,note,z,y,x\nred #f00,\"a, \"\"b\"\"\",1,2,4\nblue,5\" disk,0,3,5\n",
        "sep=;\nSeeds 2024\n;;;\nz;y;x;\n1;2;4;\n0;3;5;\n;;;\n",
        "Seeds as x y z\nPosition X [px],Position Y [px],Position Z [px]\n4,2,1\n5,3,0\n",
        "z,y,x,z (um),y (um),x (um)\n1,2,4,9,9,9\n0,3,5,9,9,9\n",
        "| z | y | x |\n|---|---|---|\n| 1 | 2 | 4 |\n| 0 | 3 | 5 |\n",
        "```csv\n1,2,4\n0,3,5\n```\n",
        "[(1, 2, 4), (0, 3, 5)]",
        "# x y z\n# from run 7\n4 2 1\n5 3 0\n",
        "# level,row,column of each seed\n1,2,4\n0,3,5\n",
        "id,z,y,x\n#1,1,2,4\n# a remark\n#2,0,3,5\n",
        "z,y,x\n#9,9,9\n1,2,4\n0,3,5\n",
        " ,Area,X,Y,Slice\n1,1,4.500,2.500,2\n2,1,5.500,3.500,1\n",
        "# seeds: level, row, column\n1,2,4\n0,3,5\n",
        "# seeds (z,y,x)\n# sorted by z\n1,2,4\n0,3,5\n",
        "sep=:\nz:y:x\n1:2:4\n0:3:5\n",
        "Seeds of today\n1,2,4,\n0,3,5,\n",
    ] {
        assert_eq!(read(text, 1), places("0,3,5 1,2,4"), "{text}");
    }
    for text in ["2,4,\n", "X,Y\n4,2\n", "index,axis-0,axis-1\n0,2,4\n", ",0,1\n0,2,4\n"] {
        assert_eq!(read_on_one_level(text, 1), places("0,2,4"), "{text}");
    }
}

#[test]
fn an_ambiguous_list_is_refused_with_its_cause() {
    for (text, cause) in [
        ("z,x\n1,2\n", "each axis"),
        ("row,x,y,z\n0,1,2,4\n", "each axis"),
        ("axis-0,axis-1,axis-2,axis-3\n0,1,2,4\n", "each axis"),
        ("x (µm),y (µm)\n1,2\n", "lengths"),
        ("x (furlong),y (furlong)\n1,2\n", "furlong"),
        ("XM,YM,ZM\n4,2,1\n", "z,y,x, found XM,YM,ZM"),
        ("id,cx,cy,size_x,size_y\n1,4,2,3,3\n", "found cx,cy,size_x,size_y"),
        ("size_x,size_y\n3,3\n", "one place"),
        ("x,y,x\n4,2,1\n", "each axis"),
        ("   x  y  z\n0  4  2  1", "3 fields"),
        ("Seeds\ni j k\n4 2 1\n", "known names"),
        ("\"V1\" \"V2\"\n\"1\" 2 4\n", "known names"),
        ("# columns: x y z\n4 2 1\n", "another order"),
        ("# seeds: x, y, z\n4,2,1\n", "another order"),
        ("# id type x y z radius parent\n1 1 4 2 1 0.5 -1\n", "SWC"),
        ("# Markups fiducial file version = 4.11\n", "Slicer"),
        ("0,0,1,0\n0,1,1,0\n", "loadtxt"),
        ("# (x,y) of each seed\n4 2\n", "another order"),
        ("Points (x,y)\n4 2\n", "another order"),
        ("XM YM\n4,2\n", "XM,YM"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "one place"),
        ("z,y,x\n1,2,4,7\n", "3 fields"),
        ("z,y,x\n1,2,4\n1,,4\n", "y is"),
        ("z,y,x\n1,2,-4\n", "counted from 0"),
        ("z;y;x\n1;2;1.024\n", "thousands"),
        ("name,z,y,x\nsoma,1,2,4\nTotal,1,2,4\n", "sums up"),
        ("z;y;x\n1;2;1,024\n", "thousands"),
        ("z,y,x,name\n1,2,4,\"open\n0,3,5,lost\n", "never closed"),
        ("1,2,\n0,3,5\n", "empty in an earlier"),
        ("0,3,5\n1,2,\n", "empty in this"),
        ("1,,4\n", "empty"),
        ("1,2,x\n0,3,5\n", "expected a cell"),
        ("#N/A,2,4\n0,3,5\n", "expected a cell"),
        ("Seeds\n", "no cell"),
    ] {
        assert!(read(text, 1).is_err_and(|fault| fault.contains(cause)), "{text}: {:?}", read(text, 1));
    }
}

#[test]
fn pairs_are_read_as_people_and_spreadsheets_write_them() {
    for text in [
        "0,1,2 3,4,5",
        "0,1,2,3,4,5",
        " (0, 1, 2)\t(3, 4, 5) # far",
        "\"0,1,2\";\"3,4,5\"",
        "# nothing\n0 1 2 3 4 5",
        "0.000000000000000000e+00 1.0 2e0 3.0 4.0 5.0",
        "from,to\n\"0,1,2\",\"3,4,5\"",
        "end_x,end_y,end_z,start_x,start_y,start_z\n5,4,3,2,1,0",
        "id,z2,y2,x2,z1,y1,x1\n7,3,4,5,0,1,2",
        "goalZ;goalY;goalX;fromZ;fromY;fromX\n3;4;5;0;1;2",
        "sx sy sz ex ey ez\n2 1 0 5 4 3",
        "a_axis-0,a_axis-1,a_axis-2,b_axis-0,b_axis-1,b_axis-2\n0,1,2,3,4,5",
    ] {
        assert_eq!(read(text, 2), places("0,1,2 3,4,5"), "{text}");
    }
    assert_eq!(read("Top 3,4,5", 2), places("0,4,5 3,4,5"));
    for (text, pair) in
        [("0,1 3,4", "0,0,1 0,3,4"), ("0,1,3,4,", "0,0,1 0,3,4"), ("0 1 east", "0,0,1 0,0,29")]
    {
        assert_eq!(read_on_one_level(text, 2), places(pair), "{text}");
    }
    for row in [
        "0,1,2",
        "0,1,2 3,4",
        "0,1,2 3",
        "0,2,,0,,5",
        "0,1,,top",
        "0,1 2,3,4,5",
        "top bottom west",
        "tpo bottom",
        "0,1,2 3,4,5 6",
        "0,1,-2 top",
        "0,1,2.5 top",
        "#N/A,1,2,3,4,5",
        "z,y,x\n0,1,2",
        "z,y,x,z,y,x\n0,1,2,3,4,5",
        "x,y,z,delta_x,delta_y,delta_z\n4,0,0,0,2,1",
        "X1,Y1,Slice,X2,Y2,Slice\n4,0,1,4,2,2",
    ] {
        let more = if row.contains('\n') { "" } else { "\ntop bottom" };
        assert!(read(&format!("{row}{more}"), 2).is_err(), "{row}");
    }
}

#[test]
fn lengths_become_cells_by_the_voxel_size() {
    // Its cells are 4 by 0.25 by 0.5 micrometres.
    let stack = fs::read("tests/volumes/odd/imagej-size.tif").unwrap();
    let read = |options: &str, text| read_with(&format!("--open 0.. {options}"), &stack, text, 1);
    for text in
        ["level,row,column\n1,2,3", "x [px],y [px],z [px]\n3,2,1", "z_um,y (nm),X (micrometres)\n4,500,1.75"]
    {
        assert_eq!(read("", text), places("1,2,3"), "{text}");
    }
    assert_eq!(read("", "x=1.5,y=0.5,z=4\nZ=0, Y=0, X=0.5"), places("0,0,1 1,2,3"));
    let plain = "X,Y,Slice\n3,1,2";
    assert!(read("", plain).is_err_and(|fault| fault.contains("--coordinates")));
    assert_eq!(read("--coordinates cells", plain), places("1,1,3"));
    assert_eq!(read("--coordinates lengths", plain), places("1,4,6"));
}

#[test]
fn a_spacing_makes_plain_columns_ambiguous_too() {
    let read = |options| read_with(options, &open_grid(SIDES), "z,y,x\n0,1,1", 1);
    assert!(read("--spacing 0.05").is_err_and(|fault| fault.contains("--coordinates")));
    assert_eq!(read("--spacing 0.05 --coordinates lengths"), places("0,20,20"));
    assert_eq!(read("--spacing 1"), places("0,1,1"));
}
