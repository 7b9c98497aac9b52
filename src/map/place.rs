//! Places in a map: where a problem lies, where a name is used, and which text an editor changes.

use super::{Action, BlockKey, Branch, Hook, Item, Map, Node, NodePath, On};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Map,
    Node(NodePath),
    Block(usize),
    Dictionary(usize),
    Event(usize),
    Action { event: usize, branch: Branch, index: usize },
}

/// A key of the map file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The owner as a whole.
    Whole,
    Name,
    Script,
    File,
    Rejects,
    FilePer,
    Url,
    Query,
    /// A port's format, or a field's mask.
    Format,
    When,
    Value,
    /// A dictionary's key.
    LookupKey,
    Record,
    At,
    To,
    If,
    /// One name in a group's `fields`.
    GroupField(usize),
    Expression,
    Count,
    Max,
    Code,
    Parameter,
    Source,
    Target,
    Command,
    Linked,
    Hook(Hook),
    /// Of the map: one of its parser policies.
    Policy(usize),
    Block(BlockKey),
}

impl Key {
    pub fn name(self) -> &'static str {
        match self {
            Self::Whole => "",
            Self::Name => "name",
            Self::Script => "script",
            Self::File => "file",
            Self::Rejects => "rejects",
            Self::FilePer => "file_per",
            Self::Url => "url",
            Self::Query => "query",
            Self::Format => "format",
            Self::When => "when",
            Self::Value => "value",
            Self::LookupKey => "key",
            Self::Record => "record",
            Self::At => "at",
            Self::To => "to",
            Self::If => "if",
            Self::GroupField(_) => "fields",
            Self::Expression => "expression",
            Self::Count => "count",
            Self::Max => "max",
            Self::Code => "code",
            Self::Parameter => "parameter",
            Self::Source => "source",
            Self::Target => "target",
            Self::Command => "command",
            Self::Linked => "linked",
            Self::Hook(hook) => hook.key(),
            Self::Policy(_) => "policies",
            Self::Block(key) => key.name(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub owner: Owner,
    pub key: Key,
}

impl Owner {
    pub fn at(&self, key: Key) -> Place {
        Place { owner: self.clone(), key }
    }

    /// The event that this is, or that this action belongs to.
    pub fn event(&self) -> Option<usize> {
        match self {
            Self::Event(event) | Self::Action { event, .. } => Some(*event),
            _ => None,
        }
    }
}

impl Place {
    /// The expression of a target field.
    pub fn value_of(field: &NodePath) -> Self {
        Owner::Node(field.clone()).at(Key::Value)
    }
}

/// The text under a key of an event's `on`. A macro, so that one list serves shared and mutable access.
macro_rules! on_text {
    ($on:expr, $key:expr, $get:ident, $($borrow:tt)+) => {
        match ($on, $key) {
            (On::GroupStarted(group) | On::GroupEnded(group), Key::Expression) => Some($($borrow)+ group.expression),
            (On::GroupStarted(group) | On::GroupEnded(group), Key::GroupField(index)) => group.fields.$get(index),
            (On::OnDataChange { expression: text, .. }, Key::Expression)
            | (On::UserDefinedEventDetected { name: text }, Key::Name) => Some(text),
            (On::RecordOperationStarted(filter) | On::RecordOperationEnded(filter), Key::Record) => {
                Some($($borrow)+ filter.record)
            }
            _ => None,
        }
    };
}

macro_rules! action_text {
    ($action:expr, $key:expr, $($borrow:tt)+) => {
        match ($action, $key) {
            (Action::OutputRecord(output), Key::Record) => Some($($borrow)+ output.record),
            (Action::OutputRecord(output), Key::Count) => Some($($borrow)+ output.count),
            (Action::ClearRecord { record: text, .. }, Key::Record)
            | (Action::OutputRecordSet { source: text, .. }, Key::Source)
            | (Action::OutputRecordSet { max: text, .. }, Key::Max)
            | (Action::ClearRecordSet { target: text } | Action::ExecuteCommand { target: text, .. }, Key::Target)
            | (Action::ExecuteCommand { command: text, .. }, Key::Command)
            | (Action::ExecuteExpression { expression: text }, Key::Expression)
            | (Action::RaiseUserDefinedEvent { name: text, .. }, Key::Name)
            | (Action::RaiseUserDefinedEvent { parameter: text, .. }, Key::Parameter)
            | (Action::Reject { code: text } | Action::Stop { code: text }, Key::Code) => Some(text),
            _ => None,
        }
    };
}

/// Picks the member of `$owner` that `$key` names.
macro_rules! member {
    ($owner:expr, $key:expr, [$($borrow:tt)+], $($variant:ident => $member:ident),+) => {{
        let owner = $owner;
        member!(@arms owner, $key, [$($borrow)+], $($variant => $member),+)
    }};
    (@arms $owner:ident, $key:expr, $borrow:tt, $($variant:ident => $member:ident),+) => {
        match $key {
            $(Key::$variant => Some(member!(@borrow $borrow $owner.$member)),)+
            _ => None,
        }
    };
    (@borrow [$($borrow:tt)+] $member:expr) => { $($borrow)+ $member };
}

impl On {
    pub fn text(&self, key: Key) -> Option<&String> {
        on_text!(self, key, get, &)
    }

    pub fn text_mut(&mut self, key: Key) -> Option<&mut String> {
        on_text!(self, key, get_mut, &mut)
    }
}

impl Action {
    pub fn text(&self, key: Key) -> Option<&String> {
        action_text!(self, key, &)
    }

    pub fn text_mut(&mut self, key: Key) -> Option<&mut String> {
        action_text!(self, key, &mut)
    }
}

impl Map {
    /// The text at a place, if it holds text.
    pub fn text(&self, place: &Place) -> Option<&str> {
        let key = place.key;
        let text = match &place.owner {
            Owner::Map => member!(self, key, [&], Name => name, Script => script),
            Owner::Node(path) if let Key::Hook(hook) = key => self.node(path)?.script(hook),
            Owner::Node(path) => match self.node(path)? {
                Node::Port(port) if key == Key::Url => port.format.database().map(|settings| &settings.url),
                Node::Port(port) => {
                    member!(port, key, [&], Name => name, File => file, Rejects => rejects, FilePer => file_per)
                }
                Node::Record(record) => {
                    member!(record, key, [&], Name => name, Linked => linked, When => when, Query => query)
                }
                Node::Field(field) => member!(field, key, [&], Name => name, Value => value, Format => format),
            },
            Owner::Block(index) => self.blocks.get(*index)?.text(key),
            Owner::Dictionary(index) => {
                let dictionary = self.dictionaries.get(*index)?;
                member!(dictionary, key, [&], Name => name, Record => record, LookupKey => key, Value => value)
            }
            Owner::Event(index) => {
                let event = self.events.get(*index)?;
                event.on.text(key).or(member!(event, key, [&], At => at, To => to, If => condition))
            }
            Owner::Action { event, branch, index } => self.events.get(*event)?.actions(*branch).get(*index)?.text(key),
        };
        text.map(String::as_str)
    }

    pub fn text_mut(&mut self, place: &Place) -> Option<&mut String> {
        let key = place.key;
        match &place.owner {
            Owner::Map => member!(self, key, [&mut], Name => name, Script => script),
            Owner::Node(path) if path.is_port() && key == Key::Url => match &mut self.port_mut(path)?.format {
                super::Format::Database(settings) => Some(&mut settings.url),
                _ => None,
            },
            Owner::Node(path) if path.is_port() => {
                let port = self.port_mut(path)?;
                member!(port, key, [&mut], Name => name, File => file, Rejects => rejects, FilePer => file_per)
            }
            Owner::Node(path) if let Key::Hook(hook) = key => self.item_mut(path)?.script_mut(hook),
            Owner::Node(path) => match self.item_mut(path)? {
                Item::Record(record) => {
                    member!(record, key, [&mut], Name => name, Linked => linked, When => when, Query => query)
                }
                Item::Field(field) => member!(field, key, [&mut], Name => name, Value => value, Format => format),
            },
            Owner::Block(index) => self.blocks.get_mut(*index)?.text_mut(key),
            Owner::Dictionary(index) => {
                let dictionary = self.dictionaries.get_mut(*index)?;
                member!(dictionary, key, [&mut], Name => name, Record => record, LookupKey => key, Value => value)
            }
            Owner::Event(index) => {
                let event = self.events.get_mut(*index)?;
                match key {
                    Key::At => Some(&mut event.at),
                    Key::To => Some(&mut event.to),
                    Key::If => Some(&mut event.condition),
                    _ => event.on.text_mut(key),
                }
            }
            Owner::Action { event, branch, index } => {
                self.events.get_mut(*event)?.actions_mut(*branch).get_mut(*index)?.text_mut(key)
            }
        }
    }

    /// A place in words: `field /out/R/total, value`.
    pub fn describe(&self, place: &Place) -> String {
        let event_named = |index: usize| match self.events.get(index) {
            Some(event) if event.at.is_empty() => format!("event {} ({})", index + 1, event.on.kind().entry().name),
            Some(event) => format!("event {} ({} at {})", index + 1, event.on.kind().entry().name, event.at),
            None => format!("event {}", index + 1),
        };
        let owner = match &place.owner {
            Owner::Map if let Key::Policy(index) = place.key => {
                return format!("parser policy {}", self.policies.get(index).map_or("", |policy| &policy.name));
            }
            Owner::Map => "the map".into(),
            Owner::Node(path) => match self.node(path) {
                Some(Node::Port(port)) if port.block().is_some() => format!("block {}", port.name),
                Some(Node::Port(port)) => format!("{} {}", path.side.noun(), port.name),
                Some(Node::Record(_)) => format!("record {}", self.address(path)),
                _ => format!("field {}", self.address(path)),
            },
            Owner::Block(index) => {
                let block = format!("block {}", self.blocks.get(*index).map_or("", |block| &block.name));
                match place.key {
                    Key::Block(BlockKey::Edit(edit, _)) => format!("{block}, edit {}", edit + 1),
                    _ => block,
                }
            }
            Owner::Dictionary(index) => {
                format!("dictionary {}", self.dictionaries.get(*index).map_or("", |dictionary| &dictionary.name))
            }
            Owner::Event(index) => event_named(*index),
            Owner::Action { event, branch, index } => {
                let action = self.events.get(*event).and_then(|event| event.actions(*branch).get(*index));
                let branch = if *branch == Branch::Then { "true" } else { "false" };
                let name = action.map_or("", |action| action.kind().entry().name);
                format!("{}, {branch} action {} ({name})", event_named(*event), index + 1)
            }
        };
        if place.key == Key::Whole { owner } else { format!("{owner}, {}", place.key.name()) }
    }
}
