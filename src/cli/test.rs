use std::path::{Path, PathBuf};
use std::time::Instant;

use super::map_file::{self, MapOptions};
use super::{Exit, counted, print, tell};
use crate::engine::{Control, Previewer, staging};
use crate::map::Map;
use crate::map_tests::junit::{self, Case};
use crate::map_tests::{self, MapTest, Verdict};

const SHOWN_DIFFERENCES: usize = 20;

#[derive(clap::Args)]
#[command(
    mut_arg("map", |map| map.value_name("MAP or FOLDER").help("A map, or a folder to search for maps with tests")),
    mut_arg("sources", |option| option.requires("keep").help("With --keep: take a source's sample from another file or URL")),
    mut_arg("parameters", |option| option.requires("keep").help("With --keep: give a parameter a value")),
)]
pub(super) struct Test {
    #[command(flatten)]
    options: MapOptions,
    /// Accept the present output of the tests that differ
    #[arg(long)]
    update: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE.xml")]
    junit: Option<PathBuf>,
    /// Run nothing, and keep the map's present sample and output as a new test
    #[arg(long, value_name = "NAME", conflicts_with_all = ["update", "junit"])]
    keep: Option<String>,
    /// With --keep: how many records of each source to keep
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "keep")]
    records: usize,
}

impl Test {
    pub fn execute(self) -> Result<(), Exit> {
        let path = &self.options.map;
        if let Some(name) = &self.keep {
            return self.keep(name);
        }
        if self.junit.as_ref().is_some_and(|file| file.extension().is_some_and(|own| own.eq_ignore_ascii_case("ron"))) {
            return Err(Exit::wrong("--junit takes the file to write, and that is a map's name"));
        }
        path.metadata().map_err(|error| Exit::wrong(format!("{}: {error}", path.display())))?;
        let maps = if path.is_dir() { map_tests::find_maps(path).map_err(Exit::wrong)? } else { vec![path.clone()] };
        let results = maps.iter().map(|map| Ok((map.display().to_string(), self.run_map(map)?)));
        let results = results.collect::<Result<Vec<_>, Exit>>()?;
        if let Some(file) = &self.junit {
            staging::replace(file, junit::report(&results).as_bytes()).map_err(Exit::wrong)?;
        }
        let count = |wanted: fn(&Verdict) -> bool| {
            results.iter().flat_map(|(_, cases)| cases).filter(|case| wanted(&case.verdict)).count()
        };
        let (all, passed) = (count(|_| true), count(|verdict| matches!(verdict, Verdict::Passed)));
        let not_run = count(|verdict| matches!(verdict, Verdict::NotRun(_)));
        if all == 0 {
            let advice = "keep one in the editor, or with `fieldloom test MAP --keep NAME`";
            return Err(Exit::wrong(format!("{} has no tests; {advice}", path.display())));
        }
        print(&format!("{passed} passed, {} failed, {not_run} not run\n", all - passed - not_run))?;
        match not_run {
            0 if passed == all => Ok(()),
            0 => Err(Exit { code: Exit::FAILED, message: None }),
            _ => Err(Exit { code: Exit::WRONG, message: None }),
        }
    }

    fn keep(&self, name: &str) -> Result<(), Exit> {
        let (path, (checked, setup)) = (&self.options.map, self.options.open(&[])?);
        map_tests::names(path).and_then(|taken| map_tests::check_name(name, &taken)).map_err(Exit::wrong)?;
        map_tests::keep(checked.map(), &setup, name, self.records, &Control::default()).map_err(Exit::failed)?;
        for parameter in map_tests::parameters_to_keep(&checked, &setup).keys() {
            tell(format_args!("The test holds the value of the parameter {parameter}."));
        }
        print(&format!("kept {}\n", map_tests::folder_of(path).join(name).display()))
    }

    fn run_map(&self, file: &Path) -> Result<Vec<Case>, Exit> {
        let (mut names, asked) = (map_tests::names(file).map_err(Exit::wrong)?, &self.options.map);
        // The folder may be that of one test.
        names.retain(|name| asked == file || map_tests::folder_of(file).join(name).starts_with(asked));
        let checked = map_file::load(file).map_err(|exit| exit.message.unwrap_or_default());
        let case = |name: String| {
            let started = Instant::now();
            let judged =
                checked.as_ref().map_err(String::clone).and_then(|checked| self.judge(checked.map(), file, &name));
            let (verdict, is_updated) = judged.unwrap_or_else(|cause| (Verdict::NotRun(cause), false));
            print(&format!(
                "{}, {name}: {}{}\n",
                file.display(),
                verdict.summary(),
                if is_updated { ", accepted" } else { "" }
            ))?;
            if let Verdict::Differs(differences) = &verdict {
                differences.first.iter().take(SHOWN_DIFFERENCES).try_for_each(|own| print(&format!("  {own}\n")))?;
                if let Some(more @ 1..) = differences.count.checked_sub(SHOWN_DIFFERENCES) {
                    print(&format!("  and {}\n", counted(more as u64, "other")))?;
                }
            }
            Ok(Case { name, verdict: if is_updated { Verdict::Passed } else { verdict }, elapsed: started.elapsed() })
        };
        names.into_iter().map(case).collect()
    }

    /// Also says whether the test was updated.
    fn judge(&self, map: &Map, file: &Path, name: &str) -> Result<(Verdict, bool), String> {
        let (mut test, control) = (MapTest::load(file, name)?, Control::default());
        let verdict = test.judge(map, file, &mut Previewer::default(), &control);
        let updates = self.update && matches!(verdict, Verdict::Differs(_));
        if updates {
            test.accept(map, file, &control)?;
        }
        Ok((verdict, updates))
    }
}
