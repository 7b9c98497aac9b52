//! Finds the fields of a record that is too large to hold, by reading ahead of its children.

use super::keys::{Keys, Slot};
use super::scan::{Kind, Tokens};
use super::stream::Stream;
use crate::formats::ReadError;

fn has_fields(slot: &Slot) -> bool {
    slot.has_fields_inside || !slot.fields.is_empty()
}

/// Appends an object with only the keys that lead to fields. `stream` is just inside the whole one, and goes no further
/// than its last field unless it `must_finish`.
pub fn digest(
    stream: &mut Stream,
    keys: &Keys,
    outer: &Slot,
    depth: usize,
    must_finish: bool,
    out: &mut String,
) -> Result<(), ReadError> {
    let mut missing: Vec<usize> = outer.inner.iter().copied().filter(|slot| has_fields(&keys.slots[*slot])).collect();
    let mut is_first = true;
    out.push('{');
    while (must_finish || !missing.is_empty())
        && let Some(key) = stream.step(|scanner| scanner.key(is_first))?
    {
        is_first = false;
        let found = keys.find(outer, key, stream.text()).and_then(|slot| missing.binary_search(&slot).ok());
        let Some(slot) = found.map(|index| &keys.slots[missing.remove(index)]) else {
            stream.skip(depth)?;
            continue;
        };
        out.extend([if out.ends_with('{') { "" } else { "," }, &stream.text()[key.range()], ":"]);
        let value = stream.step(|scanner| match scanner.peek()? {
            b'{' if slot.fields.is_empty() => scanner.token(depth),
            _ => scanner.value(depth),
        })?;
        if value.kind == Kind::Object && slot.fields.is_empty() {
            digest(stream, keys, slot, depth + 1, must_finish || !missing.is_empty(), out)?;
        } else {
            out.push_str(&stream.text()[value.range()]);
        }
    }
    out.push('}');
    Ok(())
}
