//! Which fields of an open record are absent for good, so that nothing need be read ahead for them.

use super::pattern::{Element, Pattern};
use crate::formats::{Layout, Member};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// In the record's own start tag.
    OwnTag,
    /// In this element, which holds no record. The schema lists the field before the record's children.
    Header(usize),
    Anywhere,
}

/// The place of each field of each record.
pub struct Places(Vec<Vec<Place>>);

impl Places {
    pub fn of(pattern: &Pattern, layout: &Layout) -> Self {
        let mut places = Self(layout.records.iter().map(|record| vec![Place::Anywhere; record.fields.len()]).collect());
        for element in &pattern.elements {
            let Some(record) = element.record else { continue };
            let own = &mut places.0[record];
            mark_inside(pattern, element, Place::Anywhere, own);
            let members = &layout.records[record].members;
            own[members.iter().take_while(|member| matches!(member, Member::Field(_))).count()..].fill(Place::Anywhere);
            element.attributes.items().flatten().for_each(|slot| own[slot.field] = Place::OwnTag);
        }
        places
    }

    /// The fields that cannot come any more, between two of the record's children: their element has been passed.
    pub fn passed(&self, record: usize, is_found: impl Fn(usize) -> bool) -> Vec<usize> {
        let fields = || self.0[record].iter().copied().enumerate();
        let mut met: Vec<Place> = fields().filter(|(field, _)| is_found(*field)).map(|(_, place)| place).collect();
        met.dedup();
        let is_passed = |place: Place| place == Place::OwnTag || (place != Place::Anywhere && met.contains(&place));
        fields().filter(|(field, place)| !is_found(*field) && is_passed(*place)).map(|(field, _)| field).collect()
    }
}

fn mark_inside(pattern: &Pattern, outer: &Element, place: Place, places: &mut [Place]) {
    for &number in outer.children.items().filter(|inner| pattern.elements[**inner].record.is_none()) {
        let element = &pattern.elements[number];
        let is_header = place == Place::Anywhere && !has_records(pattern, element);
        let place = if is_header { Place::Header(number) } else { place };
        element.attributes.items().flatten().chain(&element.texts).for_each(|slot| places[slot.field] = place);
        mark_inside(pattern, element, place, places);
    }
}

fn has_records(pattern: &Pattern, element: &Element) -> bool {
    element.record.is_some() || element.children.items().any(|inner| has_records(pattern, &pattern.elements[*inner]))
}
