//! JSON, as one document or a record a line.

pub(super) fn codec(_: &crate::map::Json) -> std::io::Result<&dyn super::Codec> {
    Err(std::io::ErrorKind::Unsupported.into())
}

pub(super) fn lines_codec(_: &crate::map::JsonLines) -> std::io::Result<&dyn super::Codec> {
    Err(std::io::ErrorKind::Unsupported.into())
}
