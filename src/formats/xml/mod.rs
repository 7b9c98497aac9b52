//! XML.

pub(super) fn codec(_: &crate::map::Xml) -> std::io::Result<&dyn super::Codec> {
    Err(std::io::ErrorKind::Unsupported.into())
}
