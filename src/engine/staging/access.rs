//! Gives a new file the rights of the one that it replaces.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

/// The owner, the group and extended attributes, which hold access lists, are kept as far as the user may set them.
#[cfg(unix)]
pub(super) fn inherit(new: &Path, old: &Path, about: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    const GROUP: u32 = 0o070;
    const ACCESS_LIST: &str = "system.posix_acl_access";

    // The folder may have handed down a list that the old file did not have.
    drop(xattr::remove(new, ACCESS_LIST));
    for name in xattr::list(old).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(old, &name) {
            drop(xattr::set(new, &name, &value));
        }
    }
    drop(chown(new, Some(about.uid()), Some(about.gid())).or_else(|_| chown(new, None, Some(about.gid()))));
    // Another group than the old one gets only what everybody had.
    let is_same_group = fs::metadata(new)?.gid() == about.gid();
    let mode = if is_same_group { about.mode() } else { about.mode() & !GROUP | (about.mode() << 3 & GROUP) };
    fs::set_permissions(new, fs::Permissions::from_mode(mode))
}

/// The new file has the access list that its folder hands down.
#[cfg(not(unix))]
pub(super) fn inherit(new: &Path, _old: &Path, about: &Metadata) -> io::Result<()> {
    fs::set_permissions(new, about.permissions())
}
