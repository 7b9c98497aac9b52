//! A message's structure and fields, from a sample.

mod excerpt;
mod groups;
mod structure;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use self::groups::Groups;
use self::structure::{ROOT, Structure};
use super::address::Address;
use super::envelope::{Level, Role};
use super::segment::Segments;
use super::{Syntax, charset, vocabulary};
use crate::formats::ReadError;
use crate::formats::infer::{Inferred, Names, Watch};
use crate::formats::text::Position;
use crate::map::{Edi, Field, Item, Record, Standard};
use crate::value::Type;
use crate::value::spelling::{DecimalMark, plain_units};

/// A sample whose segments come in no order would get a place for nearly each.
const MAX_KINDS: usize = 2000;
const MAX_PASSES: usize = 20;

struct Segment<'a> {
    tag: Cow<'a, str>,
    role: Role,
    values: Vec<(Address, Cow<'a, str>)>,
}

pub fn infer(standard: Standard, settings: &Edi, path: &Path, watch: &Watch) -> Result<Inferred, ReadError> {
    let (input, _) = charset::open(standard, settings, path)?;
    let syntax = Syntax::of_settings(standard, settings).map_err(ReadError::Whole)?;
    let text = &excerpt::excerpt(input, Segments::new(standard, syntax), watch)?;
    let (mut segments, mut at, mut sample) =
        (Segments::new(standard, syntax), Position { offset: 0, line: 1 }, Vec::new());
    while segments.next(text, true, &mut at)? {
        let addresses = segments.cells.iter().map(|cell| cell.address).filter(|address| address.has_path());
        let values = addresses.map(|address| (address, segments.text(text, address))).collect();
        sample.push(Segment { tag: segments.tag(text), role: segments.role, values });
    }
    let (structure, kinds) = structure_of(standard, &sample)?;
    let mut instances = vec![Vec::new(); structure.kinds.len()];
    kinds.into_iter().zip(&sample).for_each(|(kind, segment)| instances[kind].push(segment));
    let records = Drafter { standard, structure: &structure, instances }.children(ROOT, &mut Names::default());
    if records.is_empty() {
        return Err(ReadError::Whole("the file has no segments to learn its structure from".into()));
    }
    Ok(Inferred { format: standard.format(settings.clone()), records, questions: Vec::new() })
}

fn is_number(value: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| plain_units(value, *mark).is_some())
}

fn type_address(standard: Standard) -> Address {
    Address::of(if standard == Standard::Edifact { 2 } else { 1 })
}

/// With the kind of each segment, which for a trailer is the root.
fn structure_of<'a>(standard: Standard, sample: &'a [Segment]) -> Result<(Structure<'a>, Vec<usize>), ReadError> {
    let runs: Vec<&[Segment]> = sample.chunk_by(|a, b| a.role == Role::Data && b.role == Role::Data).collect();
    let tags = |run: &&'a [Segment]| run.iter().map(|segment| &*segment.tag).collect::<Vec<_>>();
    let mut bodies: Vec<Vec<&str>> = runs.iter().filter(|run| run[0].role == Role::Data).map(tags).collect();
    bodies.sort_unstable();
    bodies.dedup();
    let groups = Groups::of(standard, &bodies);
    let depths = |body: &Vec<&'a str>| {
        let mut depths: Vec<usize> = Vec::new();
        groups.parents(body).into_iter().for_each(|parent| depths.push(parent.map_or(0, |parent| depths[parent] + 1)));
        depths
    };
    let depths: HashMap<&Vec<&str>, Vec<usize>> = bodies.iter().map(|body| (body, depths(body))).collect();

    // A new place may draw segments from where they went before, so the sample is gone through until none is added.
    let mut structure = Structure::new(standard);
    for _ in 0..MAX_PASSES {
        let (revision, mut kinds, mut open) = (structure.revision, Vec::new(), Vec::<(Level, usize)>::new());
        for run in &runs {
            if let Role::Header(level) | Role::Trailer(level) = run[0].role {
                open.retain(|(outer, _)| *outer < level);
            }
            let around = open.last().map_or(ROOT, |(_, kind)| *kind);
            match run[0].role {
                Role::Header(level) => {
                    let value =
                        run[0].values.iter().find(|(at, _)| level == Level::Message && *at == type_address(standard));
                    let kind = structure.header(around, &run[0].tag, value.map_or("", |(_, value)| value));
                    open.push((level, kind));
                    kinds.push(kind);
                }
                Role::Data => {
                    let mut last = around;
                    for (segment, depth) in run.iter().zip(&depths[&tags(run)]) {
                        last = structure.place(around, last, &segment.tag, *depth);
                        kinds.push(last);
                        if structure.kinds.len() > MAX_KINDS {
                            return Err(no_order());
                        }
                    }
                }
                Role::Trailer(_) | Role::Advice => kinds.push(ROOT),
            }
        }
        if structure.revision == revision {
            return Ok((structure, kinds));
        }
    }
    Err(no_order())
}

fn no_order() -> ReadError {
    ReadError::Whole("the segments follow no one order; take the structure from a definition".into())
}

struct Drafter<'a> {
    standard: Standard,
    structure: &'a Structure<'a>,
    /// The segments of each kind.
    instances: Vec<Vec<&'a Segment<'a>>>,
}

impl Drafter<'_> {
    /// `names` are those taken among the parent's items.
    fn children(&self, parent: usize, names: &mut Names) -> Vec<Item> {
        let kinds = &self.structure.kinds;
        let record = |number: &usize| {
            let (kind, mut own_names) = (&kinds[*number], Names::default());
            let role = Role::of(self.standard, kind.tag);
            let mut items: Vec<Item> = self.fields(*number, &mut own_names).into_iter().map(Item::Field).collect();
            items.extend(self.children(*number, &mut own_names));
            let is_one_of_several =
                kinds.iter().any(|other| other.tag == kind.tag && other.message_type != kind.message_type);
            let (mut name, mut when) = (kind.tag.to_owned(), String::new());
            if is_one_of_several && !kind.message_type.is_empty() {
                name = format!("{name}_{}", kind.message_type.replace(|letter: char| !letter.is_alphanumeric(), ""));
                when = format!("message_type = \"{}\"", kind.message_type.replace('"', "\"\""));
            }
            let repeats = match role {
                // An error then costs its message, and not the whole interchange.
                Role::Header(Level::Interchange | Level::Group) => self.instances[*number].len() > 1,
                _ => kind.has_repeated || !vocabulary::comes_once(kind.tag),
            };
            let name = names.unique(name);
            let tag = if name == kind.tag { String::new() } else { kind.tag.into() };
            Item::Record(Record { tag, when, repeats, ..Record::new(name, items) })
        };
        kinds[parent].children.iter().map(record).collect()
    }

    /// One for each value that some segment has. Only what is known to be a number is one: the rest are codes.
    fn fields(&self, kind: usize, names: &mut Names) -> Vec<Field> {
        let tag = self.structure.kinds[kind].tag;
        let mut are_numbers = BTreeMap::<Address, bool>::new();
        for (address, value) in self.instances[kind].iter().flat_map(|segment| &segment.values) {
            *are_numbers.entry(*address).or_insert(true) &= is_number(value);
        }
        let field = |(address, is_number): (&Address, &bool)| {
            let [element, repetition, component] = address.parts();
            let beside = Address::new(element, repetition, 2)..Address::new(element, repetition + 1, 1);
            let is_composite = are_numbers.range(beside).next().is_some();
            let path = if is_composite { format!("{address:#}") } else { address.to_string() };
            let known = vocabulary::name_at(self.standard, tag, Address::new(element, 1, component));
            let numbered =
                || format!("{tag}{element:02}{}", if is_composite { format!("_{component}") } else { String::new() });
            let name = names.unique(known.map_or_else(numbered, |(_, name, _)| name.into()));
            let kind = known.filter(|(.., is_known_number)| *is_known_number && *is_number).map(|_| Type::Decimal);
            Field { path, kind, ..Field::new(name) }
        };
        are_numbers.iter().map(field).collect()
    }
}
