//! The ISA, whose elements have fixed widths and name the separators.

use crate::formats::edi::Syntax;
use crate::formats::edi::syntax::{ISA_ELEMENTS, has_x12_repetitions, isa_repetition};
use crate::value::quoted;

/// Each element's width, and its value where the map gives none.
const ELEMENTS: [(usize, Option<&str>); ISA_ELEMENTS] = [
    (2, Some("00")),
    (10, Some("")),
    (2, Some("00")),
    (10, Some("")),
    (2, Some("ZZ")),
    (15, None),
    (2, Some("ZZ")),
    (15, None),
    (6, None),
    (4, None),
    (1, Some("U")),
    (5, Some("00401")),
    (9, None),
    (1, Some("0")),
    (1, Some("P")),
    (1, Some("")),
];
const REPETITION: usize = 10;
const VERSION: usize = 11;
pub const CONTROL_NUMBER: usize = 12;
const COMPONENT: usize = 15;

/// Fills in and pads `elements`, and returns the syntax that they announce.
pub fn complete(elements: &mut [String; ISA_ELEMENTS], port: Syntax) -> Result<Syntax, String> {
    let is_open = [REPETITION, COMPONENT].map(|index| elements[index].is_empty());
    for (index, (element, (width, default))) in elements.iter_mut().zip(ELEMENTS).enumerate() {
        let name = format!("ISA{:02}", index + 1);
        if element.is_empty() {
            *element = default.ok_or_else(|| format!("{name} needs a value"))?.into();
        }
        if element.len() > width || !element.is_ascii() {
            return Err(format!("{name} holds at most {width} ASCII characters, not {}", quoted(element)));
        }
        let is_number = matches!(index, 8 | 9 | VERSION | CONTROL_NUMBER);
        *element = if is_number { format!("{element:0>width$}") } else { format!("{element:<width$}") };
    }
    let version = elements[VERSION].clone().into_bytes();
    if let Some(sign) = port.repetition.filter(|_| is_open[0] && has_x12_repetitions(&version)) {
        elements[REPETITION] = char::from(sign).into();
    }
    if is_open[1] {
        elements[COMPONENT] = char::from(port.component).into();
    }
    let repetition = isa_repetition(elements[REPETITION].as_bytes(), &version);
    let syntax = Syntax { component: elements[COMPONENT].as_bytes()[0], repetition, ..port };
    let syntax = syntax.checked().ok_or("ISA11, ISA16 and the port's `separators` must be different signs")?;
    let clash = |element: &String| element.bytes().find(|byte| [port.element, port.terminator].contains(byte));
    match elements.iter().find_map(|element| Some((element, clash(element)?))) {
        Some((element, sign)) => Err(super::pen::separator_in_data(element, sign)),
        None => Ok(syntax),
    }
}
