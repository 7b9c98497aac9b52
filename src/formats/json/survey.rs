//! What stands at each place of a file, over all of its values.

use indexmap::IndexMap;

use super::scan::{Kind, Token, Tokens};
use super::stream::Stream;
use crate::formats::{ReadError, Watch};
use crate::value::spelling::{DecimalMark, iso_date, iso_temporal, plain_units};
use crate::value::{Decimal, Type};

/// An object with more keys than this is a map, whose keys are data.
const MAX_KEYS: usize = 5_000;
/// An object with fewer keys than this is never taken for a map.
const FEWEST_MAP_KEYS: u64 = 32;
/// Each time an object has gained this many keys, it is asked whether it is a map.
const MAP_TEST_KEYS: usize = 256;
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
    /// An object whose keys are data, with what its members hold.
    Map(Box<Place>),
    /// Only raw JSON holds all of them unchanged.
    Mixed,
}

impl Place {
    /// Whether it is an object whose keys look like data: too many, seldom the same, or numbered records.
    fn is_map(&self) -> bool {
        let Content::Object(keys) = &self.content else { return false };
        let (count, uses) = (keys.len() as u64, keys.values().map(|inner| inner.count.max(1)).sum::<u64>());
        let numbered = keys.keys().filter(|key| key.contains(|letter: char| letter.is_ascii_digit())).count() as u64;
        let (are_ids, is_sparse) = (numbered * 10 > count * 9, uses * 4 < count * self.count);
        let holds_records = keys.values().all(|inner| !matches!(inner.content, Content::Scalar(_)));
        let looks_like_data = (is_sparse && (are_ids || uses < count * 2)) || (are_ids && holds_records);
        keys.len() > MAX_KEYS || (count >= FEWEST_MAP_KEYS && looks_like_data)
    }

    /// Becomes a map if it is one, and says how many places that frees.
    fn become_map(&mut self) -> usize {
        let is_map = self.is_map();
        let (Content::Object(keys), true) = (&mut self.content, is_map) else { return 0 };
        let mut member = Self::default();
        let freed = keys.drain(..).map(|(_, inner)| 1 + member.absorb(inner)).sum();
        self.content = Content::Map(Box::new(member));
        freed
    }

    /// Finds the maps that were too small to be found on the way.
    pub fn find_maps(&mut self) {
        self.become_map();
        match &mut self.content {
            Content::Object(keys) => keys.values_mut().for_each(Self::find_maps),
            Content::Array(inner) | Content::Map(inner) => inner.find_maps(),
            _ => {}
        }
    }

    /// Takes in the values of `other`, and says how many places that frees.
    fn absorb(&mut self, other: Self) -> usize {
        (self.count, self.has_null) = (self.count + other.count, self.has_null || other.has_null);
        let mut freed = 0;
        self.content = match (std::mem::take(&mut self.content), other.content) {
            (Content::Nothing, only) | (only, Content::Nothing) => only,
            (Content::Scalar(one), Content::Scalar(other)) => {
                common(one, other).map_or(Content::Mixed, Content::Scalar)
            }
            (Content::Object(mut keys), Content::Object(more)) => {
                for (key, inner) in more {
                    freed += usize::from(keys.contains_key(&key)) + keys.entry(key).or_default().absorb(inner);
                }
                Content::Object(keys)
            }
            (Content::Array(mut element), Content::Array(more)) => {
                freed = element.absorb(*more);
                Content::Array(element)
            }
            (Content::Map(mut member), Content::Map(more)) => {
                freed = member.absorb(*more);
                Content::Map(member)
            }
            (Content::Map(mut member), Content::Object(keys)) | (Content::Object(keys), Content::Map(mut member)) => {
                freed = keys.into_values().map(|inner| 1 + member.absorb(inner)).sum();
                Content::Map(member)
            }
            _ => Content::Mixed,
        };
        freed
    }
}

pub struct Survey<'a> {
    watch: &'a Watch,
    /// The watch has stopped it, somewhere inside the file.
    has_stopped: bool,
    places: usize,
    spare: String,
    written: Vec<u8>,
}

impl<'a> Survey<'a> {
    pub fn new(watch: &'a Watch) -> Self {
        Self { watch, has_stopped: false, places: 0, spare: String::new(), written: Vec::new() }
    }

    /// Whether to go on with the values of an array, object or file that began after `start` bytes.
    #[inline]
    pub fn goes_on(&mut self, start: u64, stream: &Stream) -> bool {
        self.has_stopped |= !self.watch.goes_on(start, stream.input.bytes_read());
        !self.has_stopped
    }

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
            (Content::Object(_) | Content::Map(_), Kind::Object) => return self.object(stream, place, depth + 1),
            (Content::Array(element), Kind::Array) => {
                let (mut is_first, start) = (true, stream.input.bytes_read());
                while self.goes_on(start, stream) && stream.step(|scanner| scanner.element(is_first))? {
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
        let (mut is_first, mut expected, start) = (true, 0, stream.input.bytes_read());
        while self.goes_on(start, stream)
            && let Some(key) = stream.step(|scanner| scanner.key(is_first))?
        {
            is_first = false;
            let known_places = self.places;
            let inner = match (&mut place.content, key.string(stream.text(), &mut self.spare)) {
                (Content::Object(keys), Some(key)) => {
                    let known = keys.get_index(expected).filter(|(known, _)| *known == key).map(|_| expected);
                    let index = known.or_else(|| keys.get_index_of(key)).or_else(|| {
                        let has_room = self.places < MAX_PLACES;
                        self.places += usize::from(has_room);
                        has_room.then(|| keys.insert_full(key.into(), Place::default()).0)
                    });
                    expected = index.map_or(0, |index| index + 1);
                    index.map(|index| &mut keys[index])
                }
                (Content::Map(member), Some(_)) => Some(&mut **member),
                _ => None,
            };
            let is_new = self.places > known_places;
            match inner {
                Some(inner) => self.value(stream, inner, depth)?,
                None => {
                    place.content = Content::Mixed;
                    stream.skip(depth)?;
                }
            }
            if is_new && matches!(&place.content, Content::Object(keys) if keys.len() % MAP_TEST_KEYS == 0) {
                self.places = self.places.saturating_sub(place.become_map());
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
