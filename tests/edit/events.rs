use fieldloom::edit::{Direction, Duplication, Edit, Reordering, drag_events, duplicate_events, step_events};
use fieldloom::map::{Event, Key, Map, On};

use crate::{at, edited, orders};

fn lettered() -> Map {
    let event = |note: char| Event { note: note.into(), ..Event::new("", "", On::TransformationStarted, Vec::new()) };
    Map { events: "abcde".chars().map(event).collect(), ..Map::default() }
}

fn order(reordering: Option<Reordering>) -> String {
    edited(&lettered(), Edit::MoveEvents(reordering.unwrap())).events.iter().map(|event| &*event.note).collect()
}

#[test]
fn a_step_passes_the_neighbour_that_is_shown() {
    let step = |shown: &[usize], selected: &[usize], direction| step_events(&lettered(), shown, selected, direction);
    assert_eq!(order(step(&[0, 3, 4], &[3], Direction::Up)), "dabce");
    assert_eq!(order(step(&[0, 3, 4], &[0], Direction::Down)), "bcdae");
    assert_eq!(order(step(&[0, 1, 2, 3, 4], &[1, 2, 4], Direction::Up)), "bcaed");
    assert_eq!(order(step(&[0, 1, 2, 3, 4], &[0, 1, 4], Direction::Down)), "cabde");
    assert_eq!(step(&[1, 3], &[1], Direction::Up), None);
    assert_eq!(step(&[0, 3, 4], &[3], Direction::Up).unwrap().moved(&[3]), [0]);
}

#[test]
fn dragging_gathers_the_selection() {
    assert_eq!(order(drag_events(&lettered(), &[0, 4], 2)), "baecd");
    assert_eq!(order(drag_events(&lettered(), &[1], 5)), "acdeb");
    assert_eq!(drag_events(&lettered(), &[1], 2), None);
}

#[test]
fn a_duplicate_works_on_the_chosen_record() {
    let map = orders();
    let records = [at(&map, "/copy/Row"), at(&map, "/out/Order")];
    let (edit, copies) = duplicate_events(&map, &[1], Duplication::InsertOnly(&records));
    let after = edited(&map, edit);
    assert_eq!((copies, &after.events[..4]), (vec![4, 5], &map.events[..]));
    let copy = &after.events[4];
    assert_eq!([&copy.to, copy.then[0].text(Key::Record).unwrap()], ["/copy/Row"; 2]);
    assert_eq!((&copy.condition, &copy.otherwise), (&map.events[1].condition, &map.events[1].otherwise));

    let (edit, copies) = duplicate_events(&map, &[1], Duplication::InsertAndOverride(&records));
    assert_eq!(copies, [3, 4]);
    assert_eq!(edited(&map, edit).events[3..], after.events[4..]);
}

#[test]
fn copies_in_place_follow_their_originals() {
    let (edit, copies) = duplicate_events(&lettered(), &[2, 0], Duplication::InPlace);
    assert_eq!(edited(&lettered(), edit).events.iter().map(|event| &*event.note).collect::<String>(), "abcacde");
    assert_eq!(copies, [3, 4]);
}
