// What the host's scheduler shares with both searches. Each supplies a `Partition` and a `HaloMessage`.
//
// A *partition* is a part of a grid with its own queues. A run is either a batch of searches with one partition each,
// all in the same buffers, or one search whose partitions have separate buffers and exchange halo messages.
//
// A search's progress lives on the device, so the host can queue steps before it has seen the previous ones.

struct Header {
    // Set if a queue's capacity was exceeded. The host then repeats the run with larger queues.
    has_overflowed: atomic<u32>,
    // The length of the halo queue in step s is at s % 2.
    halo_lengths: array<atomic<u32>, 2>,
}

struct Control {
    header: Header,
    partitions: array<Partition>,
}

// A step is one depth or round of the multi-workgroup kernels, or one dispatch of `single_workgroup`.
struct Step {
    index: u32,
    // The dispatch's y axis counts partitions from this one.
    first_partition: u32,
    // For `single_workgroup`. In a pass, each thread takes one item of the frontier.
    max_passes: u32,
    max_frontier_size: u32,
}

@group(0) @binding(0) var<storage, read_write> control: Control;
@group(0) @binding(3) var<storage, read_write> halo_queue: array<HaloMessage>;

// Returns `queue_size`, or 0 after flagging an overflow if it exceeds `capacity`.
fn check_capacity(queue_size: u32, capacity: u32) -> u32 {
    if queue_size > capacity {
        atomicStore(&control.header.has_overflowed, 1u);
        return 0u;
    }
    return queue_size;
}

fn send_halo_message(step: Step, message: HaloMessage) {
    let slot = atomicAdd(&control.header.halo_lengths[step.index & 1u], 1u);
    if check_capacity(slot + 1u, arrayLength(&halo_queue)) != 0u {
        halo_queue[slot] = message;
    }
}

// Returns the number of messages that `step` has sent. The first workgroup also empties the next step's queue.
fn count_halo_messages(step: Step, is_first_workgroup: bool) -> u32 {
    if is_first_workgroup {
        atomicStore(&control.header.halo_lengths[~step.index & 1u], 0u);
    }
    return min(atomicLoad(&control.header.halo_lengths[step.index & 1u]), arrayLength(&halo_queue));
}
