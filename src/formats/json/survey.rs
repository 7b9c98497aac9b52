//! What stands at each place of a file, over all of its values.

use indexmap::IndexMap;

use super::scan::{Kind, Token, Tokens};
use super::stream::Stream;
use crate::formats::ReadError;
use crate::value::spelling::{DecimalMark, iso_date, iso_temporal, plain_units};
use crate::value::{Decimal, Type};

/// An object with more keys than this is a map, whose keys are data.
const MAX_KEYS: usize = 5_000;
/// Bounds the memory of a survey, and the size of a schema.
const MAX_PLACES: usize = 50_000;
/// What lies deeper is raw JSON.
const MAX_DESCRIBED_DEPTH: usize = 24;

#[derive(Default)]
pub struct Place {
    /// How many values stood here, nulls aside.
    pub count: u64,
    pub has_null: bool,
    pub content: Content,
}

#[derive(Default)]
pub enum Content {
    #[default]
    Nothing,
    Scalar(Type),
    Object(IndexMap<String, Place, foldhash::fast::RandomState>),
    Array(Box<Place>),
    /// Only raw JSON holds all of them unchanged.
    Mixed,
}

#[derive(Default)]
pub struct Survey {
    places: usize,
    spare: String,
    written: Vec<u8>,
}

impl Survey {
    /// Takes the next value of `stream` into `place`.
    pub fn value(&mut self, stream: &mut Stream, place: &mut Place, depth: usize) -> Result<(), ReadError> {
        let token = stream.step(|scanner| scanner.token(depth))?;
        if token.kind == Kind::Null {
            place.has_null = true;
            return Ok(());
        }
        place.count += 1;
        if matches!(place.content, Content::Nothing) {
            place.content = match token.kind {
                Kind::Object | Kind::Array if depth >= MAX_DESCRIBED_DEPTH => Content::Mixed,
                Kind::Object => Content::Object(IndexMap::default()),
                Kind::Array => Content::Array(Box::default()),
                _ => self.type_of(token, stream.text(), None).map_or(Content::Mixed, Content::Scalar),
            };
        }
        match (&mut place.content, token.kind) {
            (Content::Object(_), Kind::Object) => return self.object(stream, place, depth + 1),
            (Content::Array(element), Kind::Array) => {
                let mut is_first = true;
                while stream.step(|scanner| scanner.element(is_first))? {
                    is_first = false;
                    self.value(stream, element, depth + 1)?;
                }
                return Ok(());
            }
            (Content::Scalar(known), _) => {
                let both = self.type_of(token, stream.text(), Some(*known)).and_then(|kind| common(*known, kind));
                place.content = both.map_or(Content::Mixed, Content::Scalar);
            }
            (content, _) => *content = Content::Mixed,
        }
        stream.skip_rest(token.kind, depth)
    }

    fn object(&mut self, stream: &mut Stream, place: &mut Place, depth: usize) -> Result<(), ReadError> {
        let (mut is_first, mut expected) = (true, 0);
        while let Some(key) = stream.step(|scanner| scanner.key(is_first))? {
            is_first = false;
            let inner = match (&mut place.content, key.string(stream.text(), &mut self.spare)) {
                (Content::Object(keys), Some(key)) => {
                    let known = keys.get_index(expected).filter(|(known, _)| *known == key).map(|_| expected);
                    let index = known.or_else(|| keys.get_index_of(key)).or_else(|| {
                        self.places += 1;
                        let has_room = keys.len() < MAX_KEYS && self.places < MAX_PLACES;
                        has_room.then(|| keys.insert_full(key.into(), Place::default()).0)
                    });
                    expected = index.map_or(0, |index| index + 1);
                    index.map(|index| &mut keys[index])
                }
                _ => None,
            };
            match inner {
                Some(inner) => self.value(stream, inner, depth)?,
                None => {
                    place.content = Content::Mixed;
                    stream.skip(depth)?;
                }
            }
        }
        Ok(())
    }

    /// The type that gives the scalar back just as it is spelled.
    fn type_of(&mut self, token: Token, text: &str, known: Option<Type>) -> Option<Type> {
        match token.kind {
            Kind::Boolean => Some(Type::Boolean),
            Kind::Number => number_type(&text[token.range()]),
            Kind::String if known == Some(Type::Text) => known,
            Kind::String | Kind::Escaped => {
                let string = token.string(text, &mut self.spare)?;
                if iso_date(string).is_some() {
                    return Some(Type::Date);
                }
                let moment = iso_temporal(string).filter(|moment| {
                    self.written.clear();
                    moment.write_to(&mut self.written);
                    moment.kind() == Some(Type::DateTime) && self.written == string.as_bytes()
                });
                Some(if moment.is_some() { Type::DateTime } else { Type::Text })
            }
            _ => None,
        }
    }
}

fn number_type(digits: &str) -> Option<Type> {
    match plain_units(digits, DecimalMark::Point) {
        Some((0, _)) if digits.starts_with('-') => None,
        Some((_, 0)) => Some(Type::Integer),
        Some(_) => Some(Type::Decimal),
        None if digits.parse::<i64>().is_ok() => Some(Type::Integer),
        None if digits.contains(['e', 'E']) => None,
        None => Decimal::from_str_exact(digits).ok().filter(|exact| !exact.is_zero()).map(|_| Type::Decimal),
    }
}

fn common(one: Type, other: Type) -> Option<Type> {
    let is_string = |kind: Type| kind == Type::Text || kind.is_temporal();
    match () {
        () if one == other => Some(one),
        () if one.is_number() && other.is_number() => Some(Type::Decimal),
        () => (is_string(one) && is_string(other)).then_some(Type::Text),
    }
}
