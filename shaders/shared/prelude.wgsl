// Prepended to every kernel. The certificates use it too, so it has no knowledge of cells.

override WORKGROUP_SIZE: u32 = 256u;

const U32_MAX = 0xFFFFFFFFu;

// The part of a long pass that one dispatch covers: items `begin..end` of the jobs from `first_job` on.
// The dispatch's y axis selects the job.
struct ItemRange {
    first_job: u32,
    begin: u32,
    end: u32,
}
