//! What a whole document holds: each element by its place, with the order of its children and the type of its values.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::scan::{Scanner, Token};
use super::syntax::{is_blank, is_same, is_same_namespace, is_space};
use crate::formats::{ReadError, Watch};
use crate::value::Type;
use crate::value::spelling::{iso_date, iso_temporal};

/// The most elements and attributes that a schema is made of.
pub const MAX_NAMES: usize = 10_000;
const MAX_PREFIXES: usize = 100;

#[derive(Default)]
pub struct Name {
    pub local: String,
    pub namespace: String,
}

/// The type in which every value so far is written back as it stands. `None` while all are blank.
#[derive(Clone, Copy, Default)]
pub struct Values(pub Option<Type>);

impl Values {
    #[inline]
    fn observe(&mut self, text: &str) {
        if self.0 == Some(Type::Text) || is_blank(text) {
            return;
        }
        let kind = exact_type(text.trim_matches(|letter| u8::try_from(letter).is_ok_and(is_space)));
        self.0 = Some(match self.0 {
            Some(known) if known != kind && known.is_number() && kind.is_number() => Type::Decimal,
            Some(known) if known != kind => Type::Text,
            _ => kind,
        });
    }
}

fn exact_type(text: &str) -> Type {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, places) = digits.split_once('.').map_or((digits, None), |(whole, places)| (whole, Some(places)));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if is_digits(whole) && places.is_none_or(is_digits) {
        let is_negative_zero = digits.len() < text.len() && digits.bytes().all(|byte| byte <= b'0');
        return match places {
            _ if is_negative_zero || (whole.len() > 1 && whole.starts_with('0')) => Type::Text,
            None if digits.len() <= 18 => Type::Integer,
            Some(_) if digits.len() <= 28 => Type::Decimal,
            _ => Type::Text,
        };
    }
    match text {
        "true" | "false" => Type::Boolean,
        _ if iso_date(text).is_some() => Type::Date,
        _ => iso_temporal(text)
            .filter(|value| value.to_string() == text)
            .and_then(|value| value.kind())
            .unwrap_or(Type::Text),
    }
}

/// All the elements with one path.
#[derive(Default)]
pub struct Shape {
    pub name: Name,
    pub attributes: Vec<(Name, Values)>,
    pub text: Values,
    /// In the order of their first appearance.
    pub children: Vec<usize>,
    /// The siblings that have come straight after it.
    pub followers: HashSet<usize>,
    pub repeats: bool,
    /// Fields cannot describe its content: text stands among its children, or they lie too deep.
    pub is_opaque: bool,
    /// One of them holds only spaces.
    pub has_spaces: bool,
    /// One of them has no attributes.
    pub is_ever_bare: bool,
    by_local: HashMap<String, Vec<usize>>,
    /// The child that came first, and the sibling that came next, the last time.
    expected: [Option<usize>; 2],
    /// The number of the element in which it last occurred.
    last_parent: u64,
}

#[derive(Default)]
struct Open {
    shape: usize,
    number: u64,
    last_child: Option<usize>,
    has_children: bool,
    has_text: bool,
    keeps_spaces: bool,
}

#[derive(Default)]
pub struct Survey {
    /// The first stands for the document.
    pub shapes: Vec<Shape>,
    /// Each prefix with a namespace that it was declared for.
    pub declarations: IndexSet<(String, String)>,
    names: usize,
}

impl Survey {
    /// Looks `max_depth` elements deep. `None` where that finds more than [`MAX_NAMES`].
    pub fn of(mut scanner: Scanner, max_depth: usize, watch: &Watch) -> Result<Option<Self>, ReadError> {
        let mut survey = Self { shapes: vec![Shape::default()], ..Self::default() };
        let (mut outer, mut open, mut count, mut text) = (Vec::new(), Open::default(), 0, String::new());
        while survey.names <= MAX_NAMES {
            if !watch.goes_on(0, scanner.window.bytes_read()) && survey.shapes.len() > 1 {
                return Ok(Some(survey));
            }
            match scanner.next(!open.has_children || open.keeps_spaces)? {
                Token::Start if scanner.depth() > max_depth => survey.shapes[open.shape].is_opaque = true,
                Token::Start => {
                    count += 1;
                    let shape = survey.enter(&mut open, &scanner);
                    let keeps_spaces = scanner.marks().1.unwrap_or(open.keeps_spaces);
                    text.clear();
                    match scanner.plain_content() {
                        Some(content) => survey.shapes[shape].observe(&scanner.window.text[content]),
                        None => {
                            let inner = Open { shape, number: count, keeps_spaces, ..Open::default() };
                            outer.push(std::mem::replace(&mut open, inner));
                        }
                    }
                }
                Token::Text => {
                    let piece = scanner.str(&scanner.text);
                    open.has_text |= open.keeps_spaces || !is_blank(piece);
                    // No longer text has a type.
                    if text.len() < 1 << 10 {
                        text.push_str(piece);
                    } else if !is_blank(piece) {
                        survey.shapes[open.shape].text = Values(Some(Type::Text));
                    }
                }
                Token::End if scanner.depth() < max_depth => {
                    let shape = &mut survey.shapes[open.shape];
                    shape.is_opaque |= open.has_children && open.has_text;
                    if !open.has_children {
                        shape.observe(&text);
                    }
                    open = outer.pop().unwrap_or_default();
                }
                Token::End | Token::Other => {}
                Token::Ended => return Ok(Some(survey)),
            }
        }
        Ok(None)
    }

    /// Counts the start tag as a child of `parent`, and returns its shape.
    #[inline]
    fn enter(&mut self, parent: &mut Open, scanner: &Scanner) -> usize {
        let (local, namespace) = (scanner.name.local(&scanner.window.text), scanner.namespace());
        let (before, role) = parent.last_child.map_or((parent.shape, 0), |sibling| (sibling, 1));
        let expected = self.shapes[before].expected[role].filter(|shape| self.shapes[*shape].name.is(local, namespace));
        let number = expected.unwrap_or_else(|| {
            let number = self.child(parent.shape, local, namespace);
            self.shapes[before].expected[role] = Some(number);
            self.shapes[before].followers.extend(parent.last_child.map(|_| number));
            number
        });
        (parent.last_child, parent.has_children) = (Some(number), true);
        let shape = &mut self.shapes[number];
        shape.repeats |= std::mem::replace(&mut shape.last_parent, parent.number) == parent.number && parent.number > 0;
        shape.is_ever_bare |= scanner.attributes.is_empty();
        let mut expected = 0;
        for attribute in &scanner.attributes {
            let (local, namespace) =
                (attribute.name.local(&scanner.window.text), scanner.attribute_namespace(attribute.name));
            // Attributes mostly keep their order.
            let mut places = (expected..shape.attributes.len()).chain(0..expected);
            let index = places.find(|at| shape.attributes[*at].0.is(local, namespace)).unwrap_or_else(|| {
                self.names += 1;
                shape.attributes.push((Name { local: local.into(), namespace: namespace.into() }, Values::default()));
                shape.attributes.len() - 1
            });
            shape.attributes[index].1.observe(scanner.str(&attribute.value));
            expected = index + 1;
        }
        let declared = scanner.bindings().iter().rev().take_while(|binding| binding.depth == scanner.depth()).count();
        for binding in &scanner.bindings()[scanner.bindings().len() - declared..] {
            if self.declarations.len() < MAX_PREFIXES && !binding.namespace.is_empty() {
                self.declarations.insert((binding.prefix.clone(), binding.namespace.clone()));
            }
        }
        number
    }

    fn child(&mut self, parent: usize, local: &str, namespace: &str) -> usize {
        let mut like_named = self.shapes[parent].by_local.get(local).into_iter().flatten().copied();
        if let Some(known) = like_named.find(|shape| self.shapes[*shape].name.namespace == namespace) {
            return known;
        }
        let number = self.shapes.len();
        self.names += 1;
        self.shapes.push(Shape { name: Name { local: local.into(), namespace: namespace.into() }, ..Shape::default() });
        self.shapes[parent].children.push(number);
        self.shapes[parent].by_local.entry(local.into()).or_default().push(number);
        number
    }

    /// The children of a shape in an order that every element of it keeps. Those that come in no one order form a group.
    pub fn ordered_children(&self, parent: usize) -> Vec<Vec<usize>> {
        let children = &self.shapes[parent].children;
        let (mut later, mut earlier) =
            (HashMap::<usize, Vec<usize>>::default(), HashMap::<usize, Vec<usize>>::default());
        for &child in children {
            let mut followers: Vec<usize> = self.shapes[child].followers.iter().copied().collect();
            followers.sort_unstable();
            followers.iter().for_each(|follower| earlier.entry(*follower).or_default().push(child));
            later.insert(child, followers);
        }
        // Kosaraju's strongly connected components, which come out in topological order.
        let finished: Vec<usize> = children.iter().rev().flat_map(|child| take_reachable(*child, &mut later)).collect();
        children.iter().for_each(|child| _ = earlier.entry(*child).or_default());
        let groups = finished.iter().rev().map(|child| take_reachable(*child, &mut earlier));
        let mut groups: Vec<Vec<usize>> = groups.filter(|group| !group.is_empty()).collect();
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups
    }
}

/// Takes what can be reached from `start` out of the graph, and lists each node after those that it leads to.
fn take_reachable(start: usize, graph: &mut HashMap<usize, Vec<usize>>) -> Vec<usize> {
    let (mut path, mut finished) = (Vec::from_iter(graph.remove_entry(&start)), Vec::new());
    while let Some((_, edges)) = path.last_mut() {
        match edges.pop() {
            Some(next) => path.extend(graph.remove_entry(&next)),
            None => finished.extend(path.pop().map(|(node, _)| node)),
        }
    }
    finished
}

impl Name {
    #[inline]
    fn is(&self, local: &str, namespace: &str) -> bool {
        is_same(self.local.as_bytes(), local.as_bytes()) && is_same_namespace(&self.namespace, namespace)
    }
}

impl Shape {
    #[inline]
    fn observe(&mut self, text: &str) {
        self.text.observe(text);
        self.has_spaces |= !text.is_empty() && self.text.0.is_none();
    }
}
