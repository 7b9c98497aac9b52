"""Runs a Fieldloom map under Apache Spark, once for each input file. See docs/spark.md.

    spark-submit recipes/spark_map.py MAP SOURCE PATTERN OUTPUT [OPTIONS OF fieldloom run]
"""

import argparse
import glob
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pyspark import SparkConf, SparkContext, TaskContext


@dataclass(frozen=True)
class Job:
    program: str
    map_file: Path
    source: str
    options: list[str]

    def run_on(self, file: Path, scratch: Path) -> Path:
        """Runs on an executor. Spark may try a file more than once, so each attempt has a folder of its own."""
        part = Path(tempfile.mkdtemp(dir=scratch)) / "part"
        part.mkdir()
        task = TaskContext.get()
        command = [self.program, "run", str(self.map_file), f"--source={self.source}={file}", f"--into={part}"]
        command += [f"--report={part / '_report.json'}", f"--threads={task.cpus() if task else 1}", *self.options]
        ran = subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
        if ran.returncode != 0:
            raise RuntimeError(f"fieldloom exited with {ran.returncode} on {file}:\n{ran.stderr}")
        return part

    def spread(self, spark: SparkContext, files: list[Path], output: Path) -> None:
        """`output` appears, by one rename, only when every file has been mapped."""
        scratch = Path(tempfile.mkdtemp(prefix=f".{output.name}-", dir=output.parent))
        try:
            parts = spark.parallelize(files, len(files)).map(lambda file: self.run_on(file, scratch)).collect()
            whole = scratch / "whole"
            whole.mkdir()
            for number, part in enumerate(parts):
                part.rename(whole / f"part-{number:06}")
            (whole / "_SUCCESS").touch()
            whole.rename(output)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs a Fieldloom map once for each input file.")
    parser.add_argument("map", type=Path, help="the map's file")
    parser.add_argument("source", help="the name of the source that is split")
    parser.add_argument("pattern", help="its files, such as '/data/in/*.csv'")
    parser.add_argument("output", type=Path, help="a folder that does not exist yet")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to each `fieldloom run`")
    given = parser.parse_args()

    files = sorted(Path(name).absolute() for name in glob.glob(given.pattern, recursive=True) if Path(name).is_file())
    if not files:
        sys.exit(f"no file matches {given.pattern}")
    if given.output.exists() or not given.output.parent.is_dir():
        sys.exit(f"{given.output} must be a new name in an existing folder")
    if any(option.split("=")[0] in ("--target", "--into", "--report", "--threads") for option in given.options):
        sys.exit("--target, --into, --report and --threads cannot be given: each task has its own")

    with SparkContext(conf=SparkConf().setIfMissing("spark.app.name", given.map.stem)) as spark:
        program = spark.getConf().get("spark.fieldloom.program", "fieldloom")
        Job(program, given.map.absolute(), given.source, given.options).spread(spark, files, given.output.absolute())
    print(f"mapped {len(files)} files into {given.output}")


if __name__ == "__main__":
    main()
