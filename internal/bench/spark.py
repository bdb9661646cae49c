"""Run the Spark job on two executor processes, import what it writes, and compare it with the Go summarizer.

A data set is a folder as compare.py takes it, or the word hub for a generated graph with a hub of 100,000 edges.
"""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from classify import find, score

JOB = Path(__file__).parents[2] / "summarize" / "spark" / "job.py"
# Three Java processes share a small machine, on which they would spend most of their time compiling.
JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m -Xms1g"
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.executor.extraJavaOptions": JAVA,
    "spark.ui.enabled": "false",
    "spark.log.level": "ERROR",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",  # every join shuffles, as on a graph that needs a cluster
    "spark.sql.maxPlanStringLength": "1000",
    "spark.locality.wait": "0",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
}


def gelsumm(*arguments: object) -> str:
    return subprocess.run(["gelsumm", "-q", *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True).stdout


def figure(db: Path, name: str) -> float:
    """Return the first figure of this name in the database's statistics."""
    return float(re.findall(rf'"{name}":([^,}}]+)', gelsumm("stats", db, "--json"))[0])


def write_hub(path: Path) -> Path:
    """Write a hub of 100,000 edges, whose other ends each have an edge to one of 10,000 more nodes."""
    others = np.random.default_rng(0).integers(10_000, size=100_000)
    path.write_text("".join(f"hub\tn{n}\nn{n}\tm{m}\n" for n, m in enumerate(others)))
    return path


def kill_an_executor(driver: int) -> None:
    """Kill one of the executors that the driver started."""
    found = subprocess.run(["pgrep", "-P", str(driver), "-f", "CoarseGrainedExecutorBackend"], stdout=subprocess.PIPE, check=True)
    os.kill(int(found.stdout.split()[0]), signal.SIGKILL)


def submit(edges: Path, scratch: Path, options: argparse.Namespace) -> int:
    """Run the job, and return its rounds."""
    settings = SETTINGS | {"spark.eventLog.dir": str(scratch), "spark.local.dir": str(scratch)}
    command = ["spark-submit", "--master", "local-cluster[2,1,2048]", "--executor-memory", "2g", "--driver-java-options", JAVA]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += [str(JOB), str(edges), str(scratch), "--ratio", str(options.ratio), "--seed", str(options.seed)]
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
    rounds = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment) as job:
        for line in job.stdout or ():
            sys.stderr.write(line)
            if began := re.match(r"summarize: round (\d+)", line):
                rounds = int(began[1])
                if rounds == options.kill:
                    kill_once_shuffling(job.pid, scratch)
    if job.returncode != 0:
        sys.exit("the job failed")
    return rounds


def kill_once_shuffling(driver: int, scratch: Path) -> None:
    """Wait for the next stage to complete, so that the executor takes shuffled rows with it."""
    with next(scratch.glob("app-*")).open() as log:
        log.seek(0, os.SEEK_END)
        while "SparkListenerStageCompleted" not in log.readline():
            time.sleep(0.01)
    kill_an_executor(driver)


def read_events(scratch: Path) -> tuple[int, int, int]:
    """Return the bytes written to shuffles, the executors that ran a task, and the tasks that failed."""
    shuffled = failed = 0
    executors: set[str] = set()
    with next(scratch.glob("app-*")).open() as log:
        for event in map(json.loads, log):
            if event["Event"] == "SparkListenerTaskEnd":
                executors.add(event["Task Info"]["Executor ID"])
                failed += event["Task End Reason"]["Reason"] != "Success"
                shuffled += event.get("Task Metrics", {}).get("Shuffle Write Metrics", {}).get("Shuffle Bytes Written", 0)
    return shuffled, len(executors), failed


def rate(db: Path, dataset: Path | None, *flags: object) -> str:
    """Train with seeds 1 to 3, and return the mean KL error and score."""
    errors, scores = [], []
    for seed in 1, 2, 3:
        gelsumm("train", db, "--seed", seed, *flags)
        errors.append(figure(db, "kl_error"))
        if dataset is not None:
            gelsumm("export", db, "-o", vectors := db.with_suffix(".npz"))
            scores.append(score(dataset, vectors))
    return f"KL error {statistics.mean(errors):,.0f}" + (f", score {statistics.mean(scores):.1f}" if scores else "")


def run(name: str, scratch: Path, options: argparse.Namespace) -> None:
    dataset = None if name == "hub" else Path(name)
    text = write_hub(scratch / "hub.tsv") if dataset is None else find(dataset, "edges.tsv")
    if text is None:
        sys.exit(f"{name} has no edges.tsv")
    ours, theirs, edges = scratch / "go", scratch / "spark", scratch / "edges.parquet"
    gelsumm("import", ours, text)
    gelsumm("export", ours, "--what", "graph", "-o", edges)
    rounds = submit(edges, scratch, options)
    gelsumm("import", theirs, edges, "--partition", scratch / "partition", "--superedges", scratch / "superedges")
    gelsumm("check", theirs)
    shuffled, executors, failed = read_events(scratch)
    count, ratio = figure(theirs, "edges"), figure(theirs, "ratio")
    print(f"{name}: {count:,.0f} edges, ratio {ratio:.4f}, {rounds} rounds, {shuffled / count:,.0f} bytes shuffled per edge")
    print(f"  {executors} executors ran tasks, of which {failed} failed")
    print(f"  Spark: {rate(theirs, dataset)}")
    print(f"  Go:    {rate(ours, dataset, '--ratio', ratio)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--ratio", type=float, default=0.2)
    parser.add_argument("--seed", type=int, default=1, help="the job's seed")
    parser.add_argument("--kill", type=int, metavar="ROUND", help="kill an executor in this round")
    options = parser.parse_args()
    for name in options.datasets:
        with tempfile.TemporaryDirectory() as scratch:
            run(name, Path(scratch), options)


if __name__ == "__main__":
    main()
