//! Records whose fields stand at fixed columns.

pub(super) fn codec(_: &crate::map::FixedWidth) -> std::io::Result<&dyn super::Codec> {
    Err(std::io::ErrorKind::Unsupported.into())
}
