//! The parameters of an event or an action as a form, made from the catalogue.

use egui::{Align, Layout, Ui, vec2};

use super::choices::{address_dropdown, text_dropdown};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{
    Button, TextInput, check_box, dropdown, explained_row, key_title, paint_text, script_row,
};
use crate::engine::Checked;
use crate::map::{Action, CommandKind, Key, Map, On, Operation, Owner, Parameter, ParameterKind, Place, Port, Side};

/// What has parameters.
pub enum Holder<'a> {
    On(&'a mut On),
    Action(&'a mut Action),
}

/// A window that a parameter asks for.
pub enum Helper {
    Script(Place),
    FieldList(usize),
}

impl Holder<'_> {
    fn parameters(&self) -> &'static [Parameter] {
        match self {
            Self::On(on) => on.kind().entry().parameters,
            Self::Action(action) => action.kind().entry().parameters,
        }
    }

    fn text_mut(&mut self, key: Key) -> Option<&mut String> {
        match self {
            Self::On(on) => on.text_mut(key),
            Self::Action(action) => action.text_mut(key),
        }
    }

    fn flag_mut(&mut self, name: &str) -> Option<&mut bool> {
        match self {
            Self::On(on) => on.flag_mut(name),
            Self::Action(action) => action.flag_mut(name),
        }
    }
}

/// `owner` is where the holder stands in the checked map.
pub fn show(ui: &mut Ui, checked: &Checked, owner: &Owner, mut holder: Holder<'_>) -> Option<Helper> {
    let mut helper = None;
    for parameter in holder.parameters() {
        let label = key_title(parameter.name);
        let name =
            format!("{} {}", if matches!(holder, Holder::On(_)) { "Event" } else { "Action" }, label.to_lowercase());
        let row = Row { checked, owner, parameter, label: &label, name: &name };
        helper = ui.push_id(parameter.name, |ui| row.show(ui, &mut holder)).inner.or(helper);
    }
    helper
}

struct Row<'a> {
    checked: &'a Checked,
    owner: &'a Owner,
    parameter: &'a Parameter,
    label: &'a str,
    /// The control's accessible name.
    name: &'a str,
}

impl Row<'_> {
    /// `None` too where the parameter does not apply.
    fn show(&self, ui: &mut Ui, holder: &mut Holder<'_>) -> Option<Helper> {
        let (map, name) = (self.checked.map(), self.name);
        let in_memory = |port: &&Port| port.format.is_memory();
        match self.parameter.kind {
            ParameterKind::Expression(key) => {
                let (place, text) = (self.owner.at(key), holder.text_mut(key)?);
                let build = self.frame(ui, |ui| script_row(ui, name, self.checked, &place, text));
                return build.then_some(Helper::Script(place));
            }
            ParameterKind::FieldList => {
                let Holder::On(On::GroupStarted(group) | On::GroupEnded(group)) = holder else { return None };
                let clicked = self.frame(ui, |ui| field_list(ui, &group.fields));
                return self.owner.event().filter(|_| clicked).map(Helper::FieldList);
            }
            ParameterKind::Text(Key::Command) => return self.command(ui, holder),
            ParameterKind::Text(key) => {
                let text = holder.text_mut(key)?;
                self.frame(ui, |ui| TextInput::new(name).show(ui, text));
            }
            ParameterKind::Flag => {
                let flag = holder.flag_mut(self.parameter.name)?;
                explained_row(ui, self.label, "", |ui| check_box(ui, self.parameter.summary, flag));
            }
            ParameterKind::TargetRecord => {
                let mut paths = map.records(Side::Target);
                let mut none = "The event's target record";
                if let Holder::On(_) = holder {
                    let port = self.owner.event().and_then(|event| map.find(map.events.get(event)?.at.as_str()));
                    paths.retain(|path| port.as_ref().is_none_or(|port| port.contains(path)));
                    none = "Any";
                }
                let address = holder.text_mut(Key::Record)?;
                self.frame(ui, |ui| address_dropdown(ui, name, map, address, &paths, Some(none)));
            }
            ParameterKind::WalkablePort => {
                self.port(
                    ui,
                    holder.text_mut(Key::Source)?,
                    map.sources.iter().chain(map.targets.iter().filter(in_memory)),
                );
            }
            ParameterKind::MemoryTarget => {
                self.port(ui, holder.text_mut(Key::Target)?, map.targets.iter().filter(in_memory))
            }
            ParameterKind::CommandTarget => {
                let databases = map.targets.iter().filter(|port| port.format.capabilities().commands);
                self.port(ui, holder.text_mut(Key::Target)?, databases);
            }
            ParameterKind::ReasonCode => {
                let Holder::On(On::RecordRejected { reason }) = holder else { return None };
                self.frame(ui, |ui| reason_code(ui, name, reason));
            }
            ParameterKind::Block(_) => {}
            ParameterKind::Operation => self.operation(ui, map, holder),
            ParameterKind::CommandKind => {
                let Holder::Action(Action::ExecuteCommand { kind, .. }) = holder else { return None };
                let kinds = [CommandKind::PlainText, CommandKind::Expression, CommandKind::Preprocessor];
                self.frame(ui, |ui| {
                    dropdown(ui, name, size::INPUT, kind, kinds.map(|kind| (kind, format!("{kind:?}"))))
                });
            }
        }
        None
    }

    fn frame<R>(&self, ui: &mut Ui, control: impl FnOnce(&mut Ui) -> R) -> R {
        explained_row(ui, self.label, self.parameter.summary, control)
    }

    fn port<'a>(&self, ui: &mut Ui, text: &mut String, ports: impl Iterator<Item = &'a Port>) {
        let choices = ports.map(|port| (port.name.clone(), port.name.clone())).collect();
        self.frame(ui, |ui| text_dropdown(ui, self.name, text, choices));
    }

    fn command(&self, ui: &mut Ui, holder: &mut Holder<'_>) -> Option<Helper> {
        let Holder::Action(Action::ExecuteCommand { command, kind, .. }) = holder else { return None };
        let advice = match kind {
            CommandKind::PlainText => "SQL. $(NAME) binds a parameter.",
            CommandKind::Preprocessor => {
                "SQL. DJX(expression) binds a value; DJXBEGIN … DJXEND is script that gives SQL."
            }
            CommandKind::Expression => {
                let (place, advice) =
                    (self.owner.at(Key::Command), "Script that gives SQL. For data, Preprocessor is safer.");
                let build = explained_row(ui, self.label, advice, |ui| {
                    script_row(ui, self.name, self.checked, &place, command)
                });
                return build.then_some(Helper::Script(place));
            }
        };
        explained_row(ui, self.label, advice, |ui| TextInput::new(self.name).mono().lines(2).show(ui, command));
        None
    }

    /// Shown only where a target can do more than insert, or where an operation is set already.
    fn operation(&self, ui: &mut Ui, map: &Map, holder: &mut Holder<'_>) {
        let is_offered = map.targets.iter().any(|port| port.format.capabilities().operations);
        let named = Operation::ALL.map(|operation| (operation, format!("{operation:?}")));
        match holder {
            Holder::Action(Action::OutputRecord(output)) if is_offered || output.operation != Operation::Insert => {
                self.frame(ui, |ui| dropdown(ui, self.name, size::INPUT, &mut output.operation, named));
            }
            Holder::On(On::RecordOperationStarted(filter) | On::RecordOperationEnded(filter))
                if is_offered || filter.operation.is_some() =>
            {
                let choices =
                    [(None, "Any".into())].into_iter().chain(named.map(|(operation, name)| (Some(operation), name)));
                self.frame(ui, |ui| dropdown(ui, self.name, size::INPUT, &mut filter.operation, choices));
            }
            _ => {}
        }
    }
}

/// The key's fields. Returns whether the user wants to change them.
fn field_list(ui: &mut Ui, fields: &[String]) -> bool {
    let row = ui.allocate_ui_with_layout(
        vec2(ui.available_width(), size::CONTROL),
        Layout::right_to_left(Align::Center),
        |ui| {
            let clicked = Button::new("Create Field List…").clicked(ui);
            let (text, color) = if fields.is_empty() {
                ("none".into(), colors(ui).faint)
            } else {
                (fields.join(", "), colors(ui).text)
            };
            paint_text(ui, ui.available_rect_before_wrap(), Align::Min, &text, font::mono(), color);
            clicked
        },
    );
    row.inner
}

/// Takes only what can become a whole number.
fn reason_code(ui: &mut Ui, name: &str, reason: &mut Option<i64>) {
    let input = TextInput::new(name).hint("every code").width(size::INPUT_SMALL).mono();
    let has_sign = input.id(ui).with("sign");
    let empty = if ui.data(|data| data.get_temp(has_sign)) == Some(true) { "-" } else { "" };
    let mut text = reason.map_or(empty.into(), |code| code.to_string());
    if input.show(ui, &mut text).changed() && (text.parse::<i64>().is_ok() || matches!(&*text, "" | "-")) {
        *reason = text.parse().ok();
        ui.data_mut(|data| data.insert_temp(has_sign, text == "-"));
    }
}
