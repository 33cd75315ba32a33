//! Files that appear whole or not at all, and replace nothing that a run needs.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Component, Path, PathBuf, Prefix};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use dungeon_bfs::{Error, Format, Reader, VoxelSize};
use same_file::Handle;
use tempfile::NamedTempFile;

use crate::failure::{Failure, at};
use crate::interruption::{self, Interruptible};

pub const FIELD_ENDINGS: [&str; 3] = ["npy", "tif", "tiff"];
/// Linux follows no more links in one path.
const MAX_LINKS: usize = 40;
/// A small file is whole before this has passed, and is synchronised only once.
const SYNCHRONISING_PAUSE: Duration = Duration::from_millis(10);

pub struct OutputFile {
    /// As it was given.
    pub name: PathBuf,
    /// Absolute, and past any links.
    pub path: PathBuf,
    /// A device, a pipe or an inherited descriptor is written to, never replaced.
    is_stream: bool,
}

impl OutputFile {
    /// Finds out now, before any long search, whether the file can be written. It leaves nothing behind.
    pub fn try_path(path: &Path) -> Result<Self, Failure> {
        let describe = |target: PathBuf, is_stream| Self { name: path.into(), path: target, is_stream };
        let trial = || {
            let existing = fs::metadata(path).ok();
            if existing.as_ref().is_some_and(|it| !it.is_file() && !it.is_dir()) || is_windows_device(path) {
                return Ok(describe(path.into(), true));
            } else if let Some(descriptor) = find_descriptor(path).filter(|_| path.is_file()) {
                // Linux opens the file anew, and only the link's own mode tells how it was inherited.
                if fs::symlink_metadata(descriptor)?.permissions().readonly() {
                    return Err(io::Error::other("the descriptor is not open for writing"));
                }
                return Ok(describe(resolved(path).unwrap_or(path.into()), true));
            }
            // Opening it shows a folder, a name that is not allowed, or a file that is read-only.
            OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
            let file = describe(resolved(path)?, false);
            if existing.is_none() {
                fs::remove_file(&file.path)?;
            }
            #[cfg(target_os = "linux")]
            file.find_side_files().chain([file.path.clone()]).try_for_each(ensure_removable)?;
            file.draft().map(|_| file)
        };
        trial().map_err(Error::Io).map_err(at(format_args!("cannot write {}", path.display())))
    }

    /// The `.aux.xml` files whose scale and no-data value would be applied to a new TIFF.
    fn find_side_files(&self) -> impl Iterator<Item = PathBuf> {
        let paths = [&self.name, &self.path].into_iter().filter(|_| self.is_tiff());
        let side_files =
            paths.flat_map(|path| ["aux.xml", "AUX.XML"].map(|it| path.with_added_extension(it)));
        side_files.filter(|path| path.is_file())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        // Made as any other file is, since a temporary file's own permissions are private.
        let create = |path: &Path| File::create_new(path);
        tempfile::Builder::new().prefix(".dungeon-").make_in(self.path.parent().unwrap_or(&self.path), create)
    }

    /// An earlier file is replaced only once `fill` has succeeded.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Failure> {
        let written = match self.is_stream {
            true => OpenOptions::new()
                .write(true)
                .append(self.name.is_file())
                .open(&self.name)
                .map_err(Error::Io)
                .and_then(|mut stream| fill(&mut stream)),
            false => interruption::deferred(|| self.replace(fill)),
        };
        written.map_err(at(format_args!("cannot write {}", self.name.display())))
    }

    fn replace(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Error> {
        let draft = self.draft()?;
        if let Ok(earlier) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        synchronising_meanwhile(draft.as_file(), || fill(&mut Interruptible(draft.as_file())))?;
        synchronise(draft.as_file())?;
        let closed = draft.into_temp_path();
        closed.persist(&self.path).map_err(|failed| failed.error)?;
        Ok(self.find_side_files().try_for_each(fs::remove_file)?)
    }

    /// What a field is written in.
    pub fn format<'a>(&self, voxel_size: Option<&'a VoxelSize>) -> Format<'a> {
        if self.is_tiff() { Format::Tiff(voxel_size) } else { Format::Npy }
    }

    fn is_tiff(&self) -> bool {
        ["tif", "tiff"].contains(&&*get_ending(&self.name))
    }
}

/// What follows the last dot of the file's name, in lower case.
fn get_ending(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.rsplit_once('.').map_or("", |(_, ending)| ending).into()
}

/// The path or the link in its chain that names a descriptor, as `/dev/fd/3` does.
fn find_descriptor(path: &Path) -> Option<PathBuf> {
    let follow = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
    std::iter::successors(path::absolute(path).ok(), follow).take(MAX_LINKS).find(|link| {
        let directory = link.parent().and_then(|it| it.canonicalize().ok()).unwrap_or_default();
        directory == Path::new("/dev/fd") || directory.starts_with("/proc") && directory.ends_with("fd")
    })
}

/// Fails for a file that can be written but not replaced: a mount point, or another user's in a sticky directory.
#[cfg(target_os = "linux")]
fn ensure_removable(path: PathBuf) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    let status = statx(CWD, &path, AtFlags::empty(), StatxFlags::empty());
    let is_mounted = status.is_ok_and(|it| it.stx_attributes.contains(StatxAttributes::MOUNT_ROOT));
    // Linux checks the permission to unlink before it finds that the file is no directory.
    if is_mounted || rustix::fs::rmdir(&path) == Err(rustix::io::Errno::PERM) {
        return Err(io::Error::other(format!("{} cannot be replaced", path.display())));
    }
    Ok(())
}

/// Such as `NUL` or a named pipe, of which Windows gives no metadata.
fn is_windows_device(path: &Path) -> bool {
    let is_device =
        |prefix: Prefix| matches!(prefix, Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"));
    let absolute = path::absolute(path).unwrap_or_default();
    matches!(absolute.components().next(), Some(Component::Prefix(prefix)) if is_device(prefix.kind()))
}

/// Windows cannot resolve any path on some RAM disks and mapped drives.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| if cfg!(windows) { path::absolute(path) } else { Err(error) })
}

/// The disk takes the first part of a big file while `write` makes the rest.
fn synchronising_meanwhile(file: &File, write: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    let (writing, end_of_writing) = mpsc::channel::<()>();
    let keep_synchronising = move || {
        while end_of_writing.recv_timeout(SYNCHRONISING_PAUSE) == Err(RecvTimeoutError::Timeout) {
            synchronise(file)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let synchronising = thread::Builder::new().spawn_scoped(scope, keep_synchronising)?;
        let written = write();
        drop(writing);
        written.and(synchronising.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// A full quota or a network's fault may show only now. A file system that cannot synchronise is no fault.
fn synchronise(file: &File) -> io::Result<()> {
    // On macOS, `sync_all` also has the drive flush its cache, which many network and removable drives refuse.
    #[cfg(unix)]
    let result = rustix::fs::fsync(file)
        .or_else(|error| if error == rustix::io::Errno::NOTSUP { Ok(()) } else { Err(error.into()) });
    #[cfg(not(unix))]
    let result = file.sync_all();
    result.or_else(|error: io::Error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        _ => Err(error),
    })
}

pub fn ensure_ending_is_true(path: &Path, written: &[&str]) -> Result<(), Failure> {
    let ending = get_ending(path);
    if ending.is_empty() || written.contains(&&*ending) {
        return Ok(());
    }
    let known = written.join(", .");
    Err(Failure::usage(format_args!(
        "{} cannot be written as .{ending}; end its name in one of .{known}",
        path.display()
    )))
}

pub fn ensure_nothing_is_lost<'a>(
    inputs: impl Iterator<Item = &'a PathBuf>,
    outputs: &[&OutputFile],
) -> Result<(), Failure> {
    let inputs: Vec<_> = inputs
        .flat_map(|path| [Some(path.clone()), Reader::image_of(path)])
        .filter_map(|path| resolved(&path?).ok())
        .collect();
    let streams = [
        ("standard input", Handle::stdin()),
        ("standard output", Handle::stdout()),
        ("standard error", Handle::stderr()),
    ];
    for (index, output) in outputs.iter().enumerate() {
        let path = &output.path;
        // Opening a pipe to tell what it is could wait for ever.
        let handle = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let stream =
            streams.iter().find(|(_, stream)| handle.is_some() && stream.as_ref().ok() == handle.as_ref());
        let is_picture = output.is_tiff() || get_ending(&output.name) == "png";
        let is_slice = is_picture && inputs.iter().any(|input| Some(&**input) == path.parent());
        let earlier = outputs[..index].iter().map(|other| &other.path);
        // A path that Windows could not resolve keeps the case in which it was typed.
        let is_the_same =
            |other: &PathBuf| other == path || cfg!(windows) && other.as_os_str().eq_ignore_ascii_case(path);
        let fault = if inputs.iter().chain(earlier).any(is_the_same) {
            "is named twice, and would be overwritten".into()
        } else if let Some((name, _)) = stream {
            format!("is also {name}, and would be overwritten")
        } else if is_slice {
            "would become, or replace, a slice of the folder that is read".into()
        } else {
            continue;
        };
        return Err(Failure::usage(format_args!("{} {fault}", path.display())));
    }
    Ok(())
}
