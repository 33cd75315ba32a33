//! Allocation that fails with an error instead of ending the process.

use std::fs;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use bytemuck::Pod;
use memmap2::MmapMut;
use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};
use zerocopy::{FromBytes, IntoBytes, KnownLayout};

use crate::Error;

pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// From this size on, asking the system what is free costs little beside filling the block.
const ASK_FIRST: usize = 64 << 20;

/// A zeroed array of fixed length. Big ones lie in huge pages, which searches fault in and
/// cross several times faster.
pub(crate) struct ZeroedVec<T>(Storage<T>);

enum Storage<T> {
    Heap(Vec<T>),
    Mapped { map: MmapMut, bytes: usize, item: PhantomData<T> },
}

impl<T: Pod> ZeroedVec<T> {
    #[inline]
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < HUGE_PAGE {
            return Ok(Self(Storage::Heap(filled(len, T::zeroed())?)));
        }
        ensure_free(bytes)?;
        let whole_pages = bytes.checked_next_multiple_of(HUGE_PAGE).unwrap_or(bytes);
        let map = MmapMut::map_anon(whole_pages).map_err(|_| out_of_memory::<T>(len))?;
        // Only a hint: the array works the same without it.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(Storage::Mapped { map, bytes, item: PhantomData }))
    }

    /// The same bytes, as items of the same size and alignment.
    pub fn cast<U: Pod>(self) -> ZeroedVec<U> {
        ZeroedVec(match self.0 {
            Storage::Heap(items) => Storage::Heap(bytemuck::cast_vec(items)),
            Storage::Mapped { map, bytes, .. } => Storage::Mapped { map, bytes, item: PhantomData },
        })
    }

    pub fn truncate(&mut self, len: usize) {
        match &mut self.0 {
            Storage::Heap(items) => items.truncate(len),
            Storage::Mapped { bytes, .. } => *bytes = (len * size_of::<T>()).min(*bytes),
        }
    }
}

impl<T> Default for ZeroedVec<T> {
    fn default() -> Self {
        Self(Storage::Heap(Vec::new()))
    }
}

impl<T: Pod> Deref for ZeroedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Heap(items) => items,
            Storage::Mapped { map, bytes, .. } => bytemuck::cast_slice(&map[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for ZeroedVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::Heap(items) => items,
            Storage::Mapped { map, bytes, .. } => bytemuck::cast_slice_mut(&mut map[..*bytes]),
        }
    }
}

/// The numbers as atomics of the same size, so that threads can each write some of them.
pub(crate) fn as_atomics<T: Pod, Atomic: FromBytes + IntoBytes + KnownLayout>(
    numbers: &mut [T],
) -> &[Atomic] {
    <[Atomic]>::mut_from_bytes(bytemuck::cast_slice_mut(numbers))
        .expect("an atomic has the size and alignment of its number")
}

pub(crate) fn out_of_memory<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) as u64 }
}

/// As `vec![item; len]`.
///
/// # Errors
/// [`Error::OutOfMemory`].
#[inline]
pub fn filled<T: Clone>(len: usize, item: T) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    reserve(&mut items, len)?;
    items.resize(len, item);
    Ok(items)
}

/// Makes room for `more` items, so that pushing them cannot abort.
///
/// # Errors
/// [`Error::OutOfMemory`].
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    if items.capacity() - items.len() >= more { Ok(()) } else { grow(items, more) }
}

/// As [`Vec::push`].
///
/// # Errors
/// [`Error::OutOfMemory`].
#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Error> {
    reserve(items, 1)?;
    items.push(item);
    Ok(())
}

#[cold]
fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    let more = more.max(items.len());
    ensure_free(more.saturating_mul(size_of::<T>()))?;
    items.try_reserve(more).map_err(|_| out_of_memory::<T>(items.len().saturating_add(more)))
}

/// Systems that overcommit grant a block they cannot back, then kill the process that fills it.
pub(crate) fn ensure_free(bytes: usize) -> Result<(), Error> {
    // Elsewhere a granted block is backed, by swap that grows on demand.
    if bytes < ASK_FIRST || !cfg!(target_os = "linux") {
        return Ok(());
    }
    let Ok(mut system) = System::new() else { return Ok(()) };
    system.refresh_memory();
    if system.total_memory() == 0 {
        return Ok(());
    }
    let in_group = cgroup_limits(&mut system).map_or(u64::MAX, |it| it.total_memory.saturating_sub(it.rss));
    let free =
        system.available_memory().min(in_group).saturating_add(system.free_swap().min(swap_in_cgroups()));
    if bytes as u64 <= free { Ok(()) } else { Err(out_of_memory::<u8>(bytes)) }
}

/// Slurm and systemd limit the process's own control group. A container may show only its root.
fn cgroup_limits(system: &mut System) -> Option<CGroupLimits> {
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let details = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
        system.process(pid)?.cgroup_limits()
    });
    own.or_else(|| system.cgroup_limits())
}

/// The swap that this process's control group and those above it still allow. sysinfo does not read that limit.
fn swap_in_cgroups() -> u64 {
    swap_allowed(Path::new("/sys/fs/cgroup"), &fs::read_to_string("/proc/self/cgroup").unwrap_or_default())
}

/// `memberships` has a line `ID:CONTROLLERS:PATH` for each hierarchy. Version 1 limits memory and swap together.
fn swap_allowed(root: &Path, memberships: &str) -> u64 {
    let allowed_in = |group: &Path| {
        let left = |limit: &str, used: &str| {
            let number = |name: &str| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
            Some(number(limit)?.saturating_sub(number(used)?))
        };
        left("memory.swap.max", "memory.swap.current").or_else(|| {
            let together = left("memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes")?;
            Some(together.saturating_sub(left("memory.limit_in_bytes", "memory.usage_in_bytes")?))
        })
    };
    let groups = memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let groups = groups.flat_map(|(controllers, own)| {
        Path::new(own).ancestors().map(move |it| root.join(controllers).join(it))
    });
    groups.filter_map(|group| allowed_in(&group)).min().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_swap_that_every_control_group_allows_counts() {
        let root = tempfile::tempdir().unwrap();
        for (group, limit) in [("jobs", "700"), ("jobs/own", "max"), ("other", "0")] {
            fs::create_dir(root.path().join(group)).unwrap();
            fs::write(root.path().join(group).join("memory.swap.max"), limit).unwrap();
            fs::write(root.path().join(group).join("memory.swap.current"), "200\n").unwrap();
        }
        let allowed = ["0::/jobs/own\n", "0::/other\n", "0::/\n"].map(|own| swap_allowed(root.path(), own));
        assert_eq!(allowed, [500, 0, u64::MAX]);
    }
}
