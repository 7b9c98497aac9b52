//! The regular expressions of XSD and of JSON Schema, as a field's `pattern`.

const NAME_START: &str = r"\p{L}_:";
const NAME_PART: &str = r"\p{L}\p{M}\p{Nd}_:.\-";

/// Each character of a pattern, or escape such as `\d` or `\p{Lu}`, with what follows it.
fn signs(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let length = match rest.as_bytes() {
            [] => return None,
            [b'\\', b'p' | b'P', b'{', ..] => rest.find('}').map_or(rest.len(), |end| end + 1),
            [b'\\', _, ..] => rest.ceil_char_boundary(2),
            _ => rest.ceil_char_boundary(1),
        };
        let sign;
        (sign, rest) = rest.split_at(length);
        Some((sign, rest))
    })
}

/// An XSD's pattern matches a whole value, so `^` and `$` are plain characters in it.
pub fn of_xsd(pattern: &str) -> String {
    // Where each open class begins.
    let (mut out, mut classes) = (String::new(), Vec::<usize>::new());
    for (sign, rest) in signs(pattern) {
        match (sign, classes.last()) {
            ("[", _) => {
                classes.push(out.len());
                out.push('[');
            }
            ("]", Some(_)) => {
                classes.pop();
                out.push(']');
            }
            ("-", Some(start)) if rest.starts_with('[') => {
                out.insert(*start, '[');
                out.push_str("]--");
            }
            ("^" | "$", None) | ("&" | "~", Some(_)) => out.extend([r"\", sign]),
            (r"\i", _) => out.extend(["[", NAME_START, "]"]),
            (r"\I", _) => out.extend(["[^", NAME_START, "]"]),
            (r"\c", _) => out.extend(["[", NAME_PART, "]"]),
            (r"\C", _) => out.extend(["[^", NAME_PART, "]"]),
            (r"\w", _) => out.push_str(r"[^\p{P}\p{Z}\p{C}]"),
            (r"\W", _) => out.push_str(r"[\p{P}\p{Z}\p{C}]"),
            (r"\s", _) => out.push_str(r"[ \t\n\r]"),
            (r"\S", _) => out.push_str(r"[^ \t\n\r]"),
            (r"\p{IsBasicLatin}", _) => out.push_str(r"[\x00-\x7F]"),
            (r"\p{IsLatin-1Supplement}", _) => out.push_str(r"[\x80-\xFF]"),
            _ => out.push_str(sign),
        }
    }
    out
}

/// A JSON Schema's pattern may match anywhere in a value, and its digits and words are ASCII.
pub fn of_json_schema(pattern: &str) -> String {
    let (mut out, mut is_in_class, mut depth, mut has_choice) = (String::new(), false, 0, false);
    let (mut last, is_tied_to_start) = ("", pattern.starts_with('^'));
    for (sign, _) in signs(pattern) {
        match (sign, is_in_class) {
            ("[" | "&" | "~", true) => out.extend([r"\", sign]),
            (r"\d", _) => out.push_str("[0-9]"),
            (r"\D", _) => out.push_str("[^0-9]"),
            (r"\w", _) => out.push_str("[0-9A-Za-z_]"),
            (r"\W", _) => out.push_str("[^0-9A-Za-z_]"),
            (r"\<" | r"\>", _) => out.push_str(&sign[1..]),
            _ => out.push_str(sign),
        }
        match (sign, is_in_class) {
            ("[", false) | ("]", true) => is_in_class = !is_in_class,
            ("(", false) => depth += 1,
            (")", false) => depth -= 1,
            ("|", false) => has_choice |= depth == 0,
            _ => {}
        }
        last = sign;
    }
    if is_tied_to_start && last == "$" && !has_choice { out } else { format!("(?s:.*)(?:{out})(?s:.*)") }
}
