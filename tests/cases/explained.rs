//! Every output cell of each gallery sample explains itself, and its preview has the bytes of its run.

use std::fs;
use std::path::Path;

use fieldloom::engine::{Cell, Control, Fact, Goal, Previewer, Setup, Trace, check, run};
use fieldloom::map::Map;
use fieldloom::samples::ALL;
use libtest_mimic::Trial;

use crate::{Verdict, files_under, same, trial};

/// How many rows of each target are looked for in its text.
const LOCATED_ROWS: usize = 6;

pub fn trials() -> Vec<Trial> {
    let each = ALL.iter().map(|sample| {
        trial(format!("explained/{}", sample.name), |folder| {
            sample.write_to(folder)?;
            check_cells(folder)?;
            check_bytes(folder)
        })
    });
    each.collect()
}

/// Each value beneath a cell that has a rule follows from its own inputs too.
fn check_causes(trace: &Trace, fact: &Fact, depth: usize) -> Verdict {
    let explanation = trace.explain(fact);
    let again = trace.evaluate_again(&explanation);
    let is_volatile = explanation.notes.iter().any(|note| note.contains("in each run") || note.contains("numbers it"));
    if (again.is_some() || depth == 0) && again != fact.value && !is_volatile {
        return Err(format!(
            "{} is {:?}, but its explanation gives {again:?}: {explanation:#?}",
            fact.name, fact.value
        )
        .into());
    }
    explanation
        .inputs
        .iter()
        .take(if depth < 6 { 20 } else { 0 })
        .try_for_each(|input| check_causes(trace, input, depth + 1))
}

fn check_cells(folder: &Path) -> Verdict {
    let (file, control) = (folder.join("map.ron"), Control::default());
    let (checked, setup) = (check(&Map::from_ron(&fs::read_to_string(&file)?)?), Setup::for_file(&file));
    let (mut previewer, files) = (Previewer::default(), files_under(folder));
    let output = previewer.preview(&checked, &setup, 1000, &control).output.ok_or("there is no preview")?;
    let trace = previewer.trace(&checked, &setup, 1000, (Goal::Step(0), &[]), &control)?;
    same("the files", &files_under(folder).join("\n"), &files.join("\n"))?;
    for (target, sample) in output.targets.iter().enumerate() {
        let text = trace.written_text(target, &[]).unwrap_or_default();
        same("the text of the trace", &text, &sample.text)?;
        for (row, written) in sample.rows.iter().enumerate() {
            for (field, value) in written.values.iter().enumerate() {
                let cell = Cell { target, row, field };
                let fact = trace.cell(cell).ok_or(format!("{cell:?} has no explanation"))?;
                same(&fact.name, &format!("{:?}", fact.value), &format!("{:?}", Some(value)))?;
                check_causes(&trace, &fact, 0)?;
                let is_sought = row < LOCATED_ROWS && !value.is_empty();
                let Some(span) = is_sought.then(|| trace.span_of(cell)).flatten() else {
                    continue;
                };
                let line = text[..span.start].rfind('\n').map_or(0, |end| end + 1)..span.end;
                let found = trace.cell_at(target, (span.start + span.end) / 2, line);
                same(&format!("the cell at {:?}", &text[span]), &format!("{found:?}"), &format!("{:?}", Some(cell)))?;
            }
        }
    }
    Ok(())
}

fn check_bytes(folder: &Path) -> Verdict {
    let (file, control) = (folder.join("map.ron"), Control::default());
    let (checked, setup) = (check(&Map::from_ron(&fs::read_to_string(&file)?)?), Setup::for_file(&file));
    let output = Previewer::default().preview(&checked, &setup, 1000, &control).output.ok_or("there is no preview")?;
    let report = run(&checked, &setup, &control);
    for ((port, sample), written) in checked.map().targets.iter().zip(&output.targets).zip(&report.targets) {
        same("the number of rows", &sample.rows.len().to_string(), &written.written.to_string())?;
        for (name, bytes) in sample.files.iter().filter(|_| port.format.capabilities().has_file) {
            let path = if name.is_empty() { written.file.clone().into() } else { Path::new(&written.file).join(name) };
            same(&port.name, &bytes.escape_ascii().to_string(), &fs::read(path)?.escape_ascii().to_string())?;
        }
    }
    Ok(())
}
