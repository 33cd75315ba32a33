// Read access to the depth labels of a finished BFS. `wavefronts/common.wgsl` describes their encoding.

// The location of a partition's labels. Those of adjacent partitions are copied into a halo before and after its own.
struct LabelLayout {
    first_word: u32,
    word_count: u32,
    halo_words: u32,
    // The index differences between neighbouring words.
    level_stride: u32,
    row_stride: u32,
}

// The number of label bytes in use.
override LABEL_BYTES: u32 = 4u;

@group(0) @binding(2) var<storage, read> labels_0: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read> labels_1: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read> labels_2: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read> labels_3: array<vec4<u32>>;

// Returns the four bit planes of the low or high `half` of one label `byte`. Words outside the grid are unvisited.
fn load_planes(labels: LabelLayout, word: u32, byte: u32, half: u32) -> vec4<u32> {
    let is_inside = word + labels.halo_words < labels.word_count + 2u * labels.halo_words;
    let index = 2u * (labels.first_word + select(0u, word, is_inside)) + half;
    var planes: vec4<u32>;
    if LABEL_BYTES == 1u || byte == 0u {
        planes = labels_0[index];
    } else if LABEL_BYTES == 2u || byte == 1u {
        planes = labels_1[index];
    } else if byte == 2u {
        planes = labels_2[index];
    } else {
        planes = labels_3[index];
    }
    return select(vec4(0u), planes, is_inside);
}
