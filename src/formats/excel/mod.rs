//! Workbooks.

pub(super) fn codec(_: &crate::map::Excel) -> std::io::Result<&dyn super::Codec> {
    Err(std::io::ErrorKind::Unsupported.into())
}
