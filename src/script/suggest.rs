//! "Did you mean".

/// Comparing takes time by the square of the length, and nobody mistypes a longer name.
const MAX_BYTES: usize = 256;

/// The candidate most like `wrong`, if one is near enough.
pub fn nearest<S: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    if wrong.len() > MAX_BYTES {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    let wrong = plain(wrong);
    let allowed = (wrong.chars().count() / 3).max(1);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let name = plain(candidate.as_ref());
        let distance = match name.len().abs_diff(wrong.len()) {
            gap if gap <= allowed * 4 => strsim::osa_distance(&wrong, &name),
            gap => gap,
        };
        (distance <= allowed || (wrong.len() > 2 && name.starts_with(&wrong))).then_some((distance, candidate))
    });
    scored.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown name: `; did you mean x?`, or nothing.
pub fn did_you_mean<S: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = S>) -> String {
    nearest(wrong, candidates).map(|name| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}
