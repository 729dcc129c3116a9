//! Reading and writing whole files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::InputError;

/// The size limit of a suite, model or template file, in bytes.
pub const SMALL_FILE: u64 = 1 << 20;

/// Reads a text file of at most `limit` bytes, as UTF-8 or as its byte-order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String, InputError> {
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    let room = String::with_capacity(size.min(limit) as usize + 1);
    read_into(room, file, limit).map_err(|error| error.in_file(path.display()))
}

pub fn read_text_from(reader: impl Read, limit: u64) -> Result<String, InputError> {
    read_into(String::new(), reader, limit)
}

/// The bytes as UTF-8, without their byte-order mark. Only a mark tells another encoding.
pub fn decoded(bytes: impl Read) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Refuses a file whose first bytes are those of an archive.
pub fn refuse_archive(start: &[u8]) -> Result<(), InputError> {
    let kind = match start {
        [0x1f, 0x8b, ..] => "a gzip file",
        [b'P', b'K', 3, 4, ..] => "a zip file or a spreadsheet",
        [b'B', b'Z', b'h', _, b'1', b'A', ..] => "a bzip2 file",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "an xz file",
        [b'7', b'z', 0xbc, 0xaf, ..] => "a 7z file",
        _ => return Ok(()),
    };
    Err(InputError::new(format!("is {kind}, which is not read"))
        .help("unpack it, or save it as text"))
}

fn read_into(mut text: String, reader: impl Read, limit: u64) -> Result<String, InputError> {
    let mut reader = BufReader::new(reader);
    refuse_archive(reader.fill_buf().unwrap_or_default())?;
    let mut limited = reader.take(limit + 1);
    let read = decoded(&mut limited).read_to_string(&mut text);
    match read {
        _ if limited.limit() == 0 => Err(InputError::new(format!(
            "is larger than the limit of {} MB",
            limit >> 20
        ))
        .help("check that this is the file you meant")),
        Ok(_) => Ok(text),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(InputError::new("is not UTF-8 text").help("save it again as UTF-8"))
        }
        Err(error) => Err(InputError::new(format!("cannot be read: {error}"))),
    }
}

pub fn cannot_read(path: &Path, error: &io::Error) -> InputError {
    InputError::new(format!("cannot be read: {error}")).in_file(path.display())
}

pub fn cannot_write(path: &Path, error: &io::Error) -> InputError {
    InputError::new(format!("cannot be written: {error}")).in_file(path.display())
}

/// The folder that holds `path`; `.` for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Whether `path` ends in one of the extensions, in any letter case.
pub fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let found = path.as_ref().extension().unwrap_or_default();
    extensions.iter().any(|it| found.eq_ignore_ascii_case(it))
}

/// `path` from the root, with no `..` in it. It need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let mut absolute = PathBuf::new();
    for component in std::path::absolute(path)
        .unwrap_or(path.to_owned())
        .components()
    {
        if component == Component::ParentDir {
            // The parent of a link is the parent of its target.
            absolute = absolute.canonicalize().unwrap_or(absolute);
            absolute.pop();
        } else {
            absolute.push(component);
        }
    }
    absolute
}

/// Writes a file so that a reader, or a crash, sees the old content or the new and nothing between.
/// Missing folders are made.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        // Such as /dev/stdout, which must be written to and never replaced.
        return write(&mut File::create(path)?);
    }
    let folder = folder_of(path);
    std::fs::create_dir_all(folder)?;
    let draft = tempfile::Builder::new()
        .prefix(".draft-")
        .make_in(folder, |path| File::create_new(path))?;
    let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
    write(&mut writer)?;
    writer.flush()?;
    drop(writer);
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// [`write_whole`], with an error for the user.
pub fn write_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), InputError> {
    let explained = |error| cannot_write(path, &error);
    write_whole(path, write).map_err(|error| error.downcast().unwrap_or_else(explained))
}

/// [`write_with`], for content that is already at hand.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<(), InputError> {
    write_with(path, |file| file.write_all(bytes))
}

/// Where replies and engine analyses are cached: `EVALRUN_CACHE_DIR`, or the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("EVALRUN_CACHE_DIR")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("evalrun")))
}
