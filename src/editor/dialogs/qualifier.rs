//! Asks which of a repeated record's occurrences a dropped field is to be read from.

use egui::Context;

use super::palette::{Entry, Picker};
use crate::edit::{End, Mapping, Pick, Qualifier, qualifiers};
use crate::editor::state::{Dialog, Outbox, Selection, Workspace};
use crate::editor::widgets::count;
use crate::map::{Node, NodePath};
use crate::value::Type;

pub struct PickQualifier {
    source: End,
    target: End,
    how: Mapping,
    /// The addresses of the records to pick from, the nearest first.
    repeated: Vec<String>,
    /// With the preview that it was made from.
    picker: Option<(u64, Picker<Pick>)>,
}

impl PickQualifier {
    /// Opens it, unless the field has only one meaning at the target. Returns whether it did.
    pub fn ask(source: &End, target: &End, how: Mapping, work: &Workspace, out: &mut Outbox) -> bool {
        let sample = work.preview.as_ref().and_then(|preview| preview.sources.get(source.port().port));
        let repeated = work.outlines.repeated(work.map(), source, target, sample.map(|sample| &**sample));
        if repeated.is_empty() {
            return false;
        }
        // The sample has only what the map declares.
        if let End::Offer(..) = source {
            out.edit_or_tell(work.outlines.add(work.map(), source).map(|(edit, _)| edit));
        }
        out.open(Self { source: source.clone(), target: target.clone(), how, repeated, picker: None });
        true
    }

    fn picker(&self, source: &NodePath, work: &Workspace) -> Picker<Pick> {
        let map = work.map();
        let name = |path: &NodePath| map.node(path).map_or("", Node::name).to_owned();
        let repeated: Vec<_> = self.repeated.iter().filter_map(|address| map.find(address)).collect();
        let sample = work.preview.as_ref().and_then(|preview| preview.sources.get(source.port));
        let found = sample.map(|sample| qualifiers(sample, source, &repeated)).unwrap_or_default();
        let qualified = found.into_iter().map(|Qualifier { tests, example, count: times }| Entry {
            text: Pick::condition(&tests, name),
            group: example.to_string(),
            note: format!("{} in the sample", count(times as u64)),
            value: Pick::Where(tests),
        });
        let record = repeated.first().map(name).unwrap_or_default();
        let is_number = map.field(source).and_then(|field| field.kind).is_some_and(Type::is_number);
        let others = [
            Some((Pick::Fold("First"), format!("The first {record}"), "")),
            Some((Pick::Fold("Last"), format!("The last {record}"), "")),
            is_number.then(|| (Pick::Fold("Sum"), format!("The sum of every {record}"), "")),
            Some((Pick::Plain, format!("The current or only {record}"), "Several are an error")),
        ];
        let others = others.into_iter().flatten();
        let others = others.map(|(value, text, group)| Entry { value, text, group: group.into(), note: String::new() });
        Picker::new(format!("Which {record} gives {}?", name(source)), qualified.chain(others).collect())
    }
}

impl Dialog for PickQualifier {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        let Some(source) = work.outlines.locate(work.map(), &self.source) else { return false };
        let kept = self.picker.take().filter(|(serial, _)| *serial == work.preview_serial);
        let mut picker = kept.map_or_else(|| self.picker(&source, work), |(_, picker)| picker);
        let stays = picker.show_then(ctx, |pick| {
            let mapped = work.outlines.map_picked(work.map(), (&source, &self.target), &pick, self.how);
            let target = mapped.as_ref().ok().map(|(_, target)| Selection::Node(target.clone()));
            out.edit_or_tell(mapped.map(|(edit, _)| edit));
            target.into_iter().for_each(|target| out.select(target));
        });
        self.picker = Some((work.preview_serial, picker));
        stays
    }
}
