//! All that a schema allows, as a graph of shapes. It is a tree only along the routes that are asked for, so its size
//! is that of the schema's text, however many fields a document could have.

use std::collections::VecDeque;

use super::model::Model;
use super::steps::{OWN_VALUE, local_name, steps_of};
use crate::map::{Format, Item, Side};
use crate::value::Type;

/// The way to an item: the number of a member in each shape from the document down. Routes sort in schema order.
pub type Route = Vec<usize>;

const NOTE_CHARACTERS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    pub format: Format,
    pub side: Side,
    /// What a document can start with, the likeliest first.
    pub roots: Vec<String>,
    pub root: String,
    /// The first is the document, whose members are the top-level records.
    pub(super) shapes: Vec<Shape>,
}

/// What an element or object holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Shape {
    pub members: Vec<Member>,
    pub model: Model,
    /// How many members have this shape.
    pub uses: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    /// Its part of a `path`.
    pub step: String,
    /// What to call it, where its step is only a position.
    pub name: String,
    pub content: Content,
    /// It is a record, and not a part of its record's paths. Its content is a shape.
    pub is_record: bool,
    pub repeats: bool,
    /// Where it must be there, it may still be Null or have no occurrence.
    pub may_be_empty: bool,
    pub tag: String,
    pub note: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Leaf(Leaf),
    Shape(usize),
}

impl Default for Content {
    fn default() -> Self {
        Self::Leaf(Leaf::default())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leaf {
    pub kind: Option<Type>,
    pub width: Option<usize>,
    /// JSON that records cannot describe.
    pub raw: bool,
    /// The only value that it can have.
    pub fixed: Option<String>,
    /// EDI: the mask that a target writes it by, its implied decimals, and the expression that it usually has.
    pub format: String,
    pub implied: Option<u32>,
    pub value: String,
    /// What a target's field is held to.
    pub one_of: Vec<String>,
    pub pattern: String,
    /// Its codes or its pattern, in words.
    pub rule: String,
}

impl Member {
    /// Its name where it has one, and else its step.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.step } else { &self.name }
    }

    pub fn is_own_value(&self) -> bool {
        self.step == OWN_VALUE
    }

    pub fn leaf(&self) -> Option<&Leaf> {
        match &self.content {
            Content::Leaf(leaf) => Some(leaf),
            Content::Shape(_) => None,
        }
    }

    /// A plain value becomes a record with one field, which `allows_null` or not.
    pub(super) fn make_record(&mut self, shapes: &mut Vec<Shape>, allows_null: bool) {
        self.is_record = true;
        if self.leaf().is_some() {
            let content = std::mem::replace(&mut self.content, Content::Shape(shapes.len()));
            shapes.push(Shape::of(Self {
                step: OWN_VALUE.into(),
                content,
                may_be_empty: allows_null,
                ..Self::default()
            }));
        }
    }

    /// Its documentation and its rule, on one line.
    pub fn description(&self) -> String {
        let parts = [self.note.as_str(), self.leaf().map_or("", |leaf| &leaf.rule)];
        let parts = parts.map(|part| shortened(&part.split_whitespace().collect::<Vec<_>>().join(" ")));
        parts.join(" ").trim().into()
    }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(NOTE_CHARACTERS).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

impl Leaf {
    /// Names the codes in its note. Trading partners add to those of an EDI standard, so they bind nobody.
    pub(super) fn suggest(&mut self, codes: &[String]) {
        if !codes.is_empty() {
            self.rule = format!("One of {}.", codes.join(", "));
        }
    }

    pub(super) fn allow_only(&mut self, codes: Vec<String>) {
        self.suggest(&codes);
        if !codes.is_empty() {
            self.one_of = codes;
        }
    }
}

impl Shape {
    pub fn of(only: Member) -> Self {
        Self { members: vec![only], model: Model::Member(0), uses: 0 }
    }
}

impl Outline {
    pub(super) fn new(format: Format, side: Side, roots: Vec<String>, root: usize, mut shapes: Vec<Shape>) -> Self {
        let contents: Vec<_> = shapes.iter().flat_map(|shape| &shape.members).map(|one| one.content.clone()).collect();
        for content in contents {
            if let Content::Shape(shape) = content {
                shapes[shape].uses += 1;
            }
        }
        Self { format, side, root: roots[root].clone(), roots, shapes }
    }

    pub(super) fn shape_of(&self, member: &Member) -> Option<&Shape> {
        match member.content {
            Content::Shape(shape) => self.shapes.get(shape),
            Content::Leaf(_) => None,
        }
    }

    /// The members that `route` passes, as far as it leads anywhere.
    pub fn along<'a>(&'a self, route: &[usize]) -> Vec<&'a Member> {
        let mut shape = self.shapes.first();
        let step = |number: &usize| {
            let member = shape?.members.get(*number)?;
            shape = self.shape_of(member);
            Some(member)
        };
        route.iter().map_while(step).collect()
    }

    pub fn member(&self, route: &[usize]) -> Option<&Member> {
        self.along(route).get(route.len().checked_sub(1)?).copied()
    }

    pub(super) fn shape(&self, route: &[usize]) -> Option<&Shape> {
        if route.is_empty() { self.shapes.first() } else { self.shape_of(self.member(route)?) }
    }

    /// What lies directly beneath `route`.
    pub fn members(&self, route: &[usize]) -> &[Member] {
        self.shape(route).map_or(&[], |shape| &shape.members)
    }

    /// Whether the item at `route` is one of several alternatives.
    pub fn is_alternative(&self, route: &[usize]) -> bool {
        let Some((member, above)) = route.split_last() else { return false };
        self.shape(above).is_some_and(|shape| shape.model.is_alternative(*member))
    }

    /// Follows `steps` down from `from`. A prefix may differ from the schema's, as it may in a file.
    pub fn follow(&self, from: &[usize], steps: &[String]) -> Option<Route> {
        let (mut route, mut shape) = (from.to_vec(), self.shape(from));
        let plain = |step| (str::starts_with(step, '@'), local_name(&self.format, step));
        for step in steps {
            let members = &shape?.members;
            let same = members.iter().position(|member| member.step == *step);
            let number = same.or_else(|| members.iter().position(|member| plain(&member.step) == plain(step)))?;
            route.push(number);
            shape = self.shape_of(&members[number]);
        }
        Some(route)
    }

    /// Where a field for `route` sits: at the element's own text, if it has any.
    pub fn value_route(&self, mut route: Route) -> Route {
        route.extend(self.members(&route).iter().position(Member::is_own_value));
        route
    }

    /// The route that the member at `route` has once it is an item of a map.
    pub fn item_route(&self, route: Route) -> Route {
        if self.member(&route).is_some_and(|member| member.is_record) { route } else { self.value_route(route) }
    }

    /// The route of an item of the record at `parent`, or with an empty `parent` of the port.
    pub fn route_of(&self, parent: &[usize], item: &Item) -> Option<Route> {
        if parent.is_empty() && matches!(self.format, Format::Json(_)) {
            return Some(vec![0]);
        }
        let route = self.follow(parent, &steps_of(&self.format, item))?;
        Some(if item.as_field().is_some() { self.value_route(route) } else { route })
    }

    /// Each of `items` and their descendants that the schema has, with its `NodePath::items`, in document order.
    pub fn routes<'a>(&self, items: &'a [Item]) -> Vec<(Vec<usize>, Route, &'a Item)> {
        let mut found = Vec::new();
        self.add_routes(items, &[], &[], &mut found);
        found
    }

    fn add_routes<'a>(
        &self,
        items: &'a [Item],
        above: &[usize],
        parent: &[usize],
        found: &mut Vec<(Vec<usize>, Route, &'a Item)>,
    ) {
        for (index, item) in items.iter().enumerate() {
            let Some(route) = self.route_of(parent, item) else { continue };
            let position = [above, &[index]].concat();
            found.push((position.clone(), route.clone(), item));
            if let Item::Record(record) = item {
                self.add_routes(&record.items, &position, &route, found);
            }
        }
    }

    /// The first `most` items beneath `from`, the shallowest first. A shape is not entered again inside itself.
    pub fn nearest(&self, from: &[usize], most: usize) -> Vec<(Route, &Member)> {
        let (mut found, mut due) = (Vec::new(), VecDeque::from([from.to_vec()]));
        while let Some(route) = due.pop_front().filter(|_| found.len() < most) {
            let above = self.along(&route);
            for (number, member) in self.members(&route).iter().enumerate().take(most - found.len()) {
                let route = [route.as_slice(), &[number]].concat();
                if member.leaf().is_none() && above.iter().all(|outer| outer.content != member.content) {
                    due.push_back(route.clone());
                }
                found.push((route, member));
            }
        }
        found
    }
}
