"""Summarize a graph on Spark, for `gelsumm import --partition --superedges`.

This is the search of package summarize, by the same score, in joins. docs/training.md describes it.
Every random choice is a hash of the seed, the round and the row, so a task that runs again chooses alike.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, NumericType, StringType

# Random steps that a supernode takes in a round, and how many of them also offer the neighbour itself.
STEPS, NEIGHBOUR_STEPS = 6, 3
# A neighbour is offered if its list is at most this many times as long, and this much more, as in propose.go.
ROW_FACTOR, ROW_SLACK = 4, 32
# A longer list is scored on a sample, of between this many entries and twice as many on average.
SAMPLE = 64
# As in score.go and summarize.go.
SUPEREDGE_SHARE, MAX_IDLE_ROUNDS = 0.1, 3
# As in internal/limits.
MIN_WEIGHT, MAX_WEIGHT = 1e-100, 1e100
# Merges are ranked in grades, so that the driver sees only a histogram. A rise of e times spans
# GRADES of them, and each is cut at random into TIES, so that equal rises can be taken in part.
GRADES, TIES = 16, 32


class Refusal(Exception):
    """The input cannot be summarized."""


class Scratch:
    """A folder of tables. Each is written out and read back, which cuts its lineage and lets it outlive an executor."""

    def __init__(self, spark: SparkSession, folder: str) -> None:
        self.spark, self.folder = spark, folder

    def keep(self, name: str, table: DataFrame) -> DataFrame:
        path = f"{self.folder}/{name}"
        table.write.parquet(path, mode="overwrite")
        return self.spark.read.schema(table.schema).parquet(path)


def hadoop_path(spark: Any, name: str) -> tuple[Any, Any]:
    """Return a file system and a path in it. DataFrames can neither look for a folder nor remove one."""
    path = spark._jvm.org.apache.hadoop.fs.Path(name)
    return path.getFileSystem(spark._jsc.hadoopConfiguration()), path


def exists(spark: SparkSession, name: str) -> bool:
    files, path = hadoop_path(spark, name)
    return bool(files.exists(path))


def remove(spark: SparkSession, name: str) -> None:
    files, path = hadoop_path(spark, name)
    files.delete(path, True)


@dataclass(frozen=True)
class Options:
    ratio: float = 0.2
    seed: int = 0
    shard: int = 16_384  # a supernode with more superedges is a hub, and is joined in shards of about this size


@dataclass(frozen=True)
class Summary:
    members: DataFrame  # node, p
    superedges: DataFrame  # p <= q, and w, the total weight of the edges that join them
    side: int = 0  # which of two places in the scratch folder holds them, while the next summary goes to the other


def read_edges(table: DataFrame, source: str, target: str, weight: str | None) -> DataFrame:
    """Return u, v and w for the rows that an import keeps, or refuse a table that it would refuse."""
    if weight is None:
        weight = "weight" if "weight" in table.columns else "none"
    ids, numbers = (StringType, IntegralType), (NumericType,)
    wanted: list[tuple[str, str, tuple[type, ...], str]] = [
        ("--source", source, ids, "text or integers"),
        ("--target", target, ids, "text or integers"),
    ]
    if weight != "none":
        wanted.append(("--weight", weight, numbers, "numbers"))
    for flag, name, types, what in wanted:
        if name not in table.columns:
            raise Refusal(f"{flag} {name}: no such column; there are {', '.join(table.columns)}")
        if not isinstance(found := table.schema[name].dataType, types):
            raise Refusal(f"{flag} {name}: the column holds {found.simpleString()}, and must hold {what}")

    def column(name: str) -> Column:
        return F.col("`" + name.replace("`", "``") + "`")

    edges = table.select(
        column(source).cast("string").alias("u"),
        column(target).cast("string").alias("v"),
        # By way of text, so that a float32 is the number that it prints as.
        (F.lit(1) if weight == "none" else column(weight).cast("string")).cast("double").alias("w"),
    )
    u, v, w = F.col("u"), F.col("v"), F.col("w")
    sound = (u != "") & (v != "") & ((w == 0) | w.between(MIN_WEIGHT, MAX_WEIGHT))
    if bad := edges.where(~F.coalesce(sound, F.lit(False))).first():
        raise Refusal(
            f"the edge from {bad.u!r} to {bad.v!r} with weight {bad.w}: "
            f"an edge needs two ids, and a weight that is 0 or from {MIN_WEIGHT} to {MAX_WEIGHT}"
        )
    return edges.where((u != v) & (w > 0))


def merge_repeats(edges: DataFrame, duplicates: str, directed: bool) -> DataFrame:
    """Make one edge of each edge's repeats, as an import with the same flags does."""
    ends = [F.col("u"), F.col("v")] if directed else [F.least("u", "v").alias("u"), F.greatest("u", "v").alias("v")]
    return edges.groupBy(*ends).agg((F.sum("w") if duplicates == "sum" else F.max("w")).alias("w"))


def add_up(links: DataFrame) -> DataFrame:
    return links.groupBy(F.least("p", "q").alias("p"), F.greatest("p", "q").alias("q")).agg(F.sum("w").alias("w"))


def mix(x: Column, y: Column) -> Column:
    """Return f(x+y) - f(x) - f(y), where f(x) = x ln x."""
    return F.when((x > 0) & (y > 0), x * F.log((x + y) / x) + y * F.log((x + y) / y)).otherwise(0.0)


def rise(superedge_cost: float, unit: float) -> Column:
    """Return the rise in score when supernodes a and b merge: Score.rise of score.go."""
    a, b, between = F.col("a.inner"), F.col("b.inner"), F.col("between")
    inner = mix(a, between) + mix(b, between) + mix(a + between, b + between)
    folded = F.signum(a) + F.signum(b) + F.signum(between)
    error = 2 * (mix(F.col("a.volume"), F.col("b.volume")) - F.col("mixed")) - inner
    error = F.greatest(error, F.lit(0.0))  # a sample may overstate what two lists share
    return error / unit - superedge_cost * (F.col("common") + F.greatest(folded - 1, F.lit(0.0)))


class Round:
    """One round of merges. Its tables replace those of the round before."""

    def __init__(self, summary: Summary, scratch: Scratch, options: Options, number: int) -> None:
        self.summary, self.scratch, self.shard, self.number = summary, scratch, options.shard, number
        self.salt = F.lit(f"{options.seed}/{number}")  # as text, so that Spark reuses the last round's compiled code
        both_ways = summary.superedges.selectExpr("stack(2, p, q, w, q, p, w) AS (p, x, w)")
        self.links = both_ways.where("p != x")
        self.totals = scratch.keep("totals", both_ways.groupBy("p").agg(
            F.sum("w").alias("volume"),
            F.expr("sum(if(p = x, w, 0))").alias("inner"),
            F.expr("count_if(p != x)").alias("length"),
        ))
        counts = self.totals.selectExpr("count(*)", "count_if(length > 0)", f"count_if(length > {self.shard})").collect()[0]
        self.supernodes: int = counts[0]
        self.linked: int = counts[1]
        self.hubs: int = counts[2]

    def die(self, *columns: str) -> Column:
        return F.xxhash64(self.salt, *columns)

    def look_up(self, rows: DataFrame, key: str, spread: str, values: DataFrame) -> DataFrame:
        """Left-join values, which has a row for a supernode, on key. A hub's rows are dealt into shards by spread."""
        if self.hubs == 0:
            return rows.join(values, key, "left").withColumn("shard", F.lit(0))
        hubs = F.broadcast(self.totals.where(f"length > {self.shard}").selectExpr(f"p AS {key}", f"ceil(length / {self.shard}) AS shards"))
        shards = F.coalesce("shards", F.lit(1))
        rows = rows.join(hubs, key, "left").withColumn("shard", F.pmod(self.die(spread), shards)).drop("shards")
        values = values.join(hubs, key, "left").withColumn("shard", F.explode(F.sequence(F.lit(0), shards - 1))).drop("shards")
        return rows.join(values, [key, "shard"], "left")

    def sample(self) -> DataFrame:
        """Return each supernode's totals and its list, which is sampled if it is long. An entry knows its chance."""
        chance = F.expr(f"least(1, {SAMPLE} * greatest(w / volume, 1 / length))")
        entries = self.look_up(self.links, "p", "x", self.totals).withColumn("chance", chance)
        kept = entries.where(F.pmod(self.die("p", "x"), F.lit(2**52)) < F.col("chance") * 2**52)
        return kept.groupBy("p").agg(
            F.first(F.struct("length", "p", "volume", "inner")).alias("own"),
            F.sort_array(F.collect_list(F.struct("x", "w", "chance"))).alias("list"),
        )

    def draw(self, lists: DataFrame) -> DataFrame:
        """Return candidates a and b, where a has the shorter list: neighbours, and those whose steps met."""
        steps = lists.withColumn("step", F.explode(F.sequence(F.lit(0), F.lit(STEPS - 1))))
        chosen = F.col("list")[F.pmod(self.die("p", "step"), F.size("list")).cast("int")]
        steps = steps.select("p", "own", "step", chosen["x"].alias("x"))
        steps = self.look_up(steps, "x", "p", self.totals.selectExpr("p AS x", "struct(length, p, volume, inner) AS neighbour"))
        met = F.lead("own").over(Window.partitionBy("x", "shard").orderBy(self.die("step", "p", "x")))
        offered = F.expr(f"if(step < {NEIGHBOUR_STEPS} AND neighbour.length <= {ROW_FACTOR} * own.length + {ROW_SLACK}, neighbour, NULL)")
        pairs = steps.withColumn("met", met).select("own", F.explode(F.array("met", offered)).alias("other"))
        return pairs.where("own.p != other.p").selectExpr("least(own, other) AS a", "greatest(own, other) AS b").distinct()

    def overlap(self, pairs: DataFrame, lists: DataFrame) -> DataFrame:
        """Add what the score needs to each pair, by looking up a's sample, and a itself, among b's superedges."""
        pairs = pairs.selectExpr("a.p AS p", "b.p AS q", "a", "b")
        probes = pairs.join(lists, "p").selectExpr("p", "q", "inline(array_append(list, struct(p AS x, 0D AS w, 1D AS chance)))")
        found = probes.join(self.links.toDF("q", "x", "theirs"), ["q", "x"])
        shared = found.groupBy("p", "q").agg(
            F.sum(mix(F.col("w"), F.col("theirs")) / F.col("chance")).alias("mixed"),
            F.expr("sum(if(x = p, 0, 1 / chance))").alias("common"),
            F.expr("sum(if(x = p, theirs, 0))").alias("between"),
        )
        return pairs.join(shared, ["p", "q"], "left").fillna(0.0, ["mixed", "common", "between"])

    def propose(self, unit: float) -> DataFrame:
        """Return the pairs p, q that are the best of some supernode, with their grade, and of how many they are."""
        lists = self.scratch.keep("lists", self.sample())
        pairs = self.overlap(self.scratch.keep("pairs", self.draw(lists)), lists)
        cost = 2 * SUPEREDGE_SHARE * math.log2(max(self.supernodes, 2))
        # A float32 hides the order in which the sums were taken, which would otherwise break ties.
        merge = F.struct(rise(cost, unit).cast("float").alias("rise"), self.die("q", "p").alias("tie"), "p", "q")
        ends = pairs.select(merge.alias("merge"), "p", "q").select("merge", F.explode(F.array("p", "q")).alias("end"))
        best = ends.groupBy("end").agg(F.min("merge").alias("merge")).select("merge.*")
        grade = f"floor(asinh(rise) * {GRADES}) * {TIES} + pmod(tie, {TIES}) AS grade"
        return best.selectExpr("p", "q", grade).groupBy("p", "q").agg(F.min("grade").alias("grade"), F.count("*").alias("ends"))

    def choose(self, proposals: DataFrame, wanted: int) -> DataFrame | None:
        """Return the pairs of the better half that are the best at both ends, up to the grade that gives enough."""
        grades = sorted(proposals.groupBy("grade").agg(F.sum("ends"), F.expr("count_if(ends = 2)")).collect())
        half, seen, merges = sum(row[1] for row in grades) / 2, 0, 0
        for grade, ends, mutual in grades:
            seen, merges = seen + ends, merges + mutual
            if merges >= wanted or (seen >= half and merges > 0):
                return proposals.where(f"ends = 2 AND grade <= {grade}").select("p", "q")
        return None

    def contract(self, merges: DataFrame) -> Summary:
        """Return the summary in which each p of merges has joined its q."""
        def renamed(rows: DataFrame, end: str, spread: str) -> DataFrame:
            rows = self.look_up(rows, end, spread, merges.toDF(end, "joined"))
            return rows.withColumn(end, F.coalesce("joined", end)).drop("joined", "shard")

        side = 1 - self.summary.side
        superedges = add_up(renamed(renamed(self.summary.superedges, "p", "q"), "q", "p"))
        return Summary(
            self.scratch.keep(f"members-{side}", renamed(self.summary.members, "p", "node")),
            self.scratch.keep(f"superedges-{side}", superedges),
            side,
        )


def summarize(edges: DataFrame, options: Options, scratch: Scratch) -> Summary:
    """Merge the nodes of edges, which has no repeats, until the ratio is reached."""
    # A hash numbers the nodes without a join. Two that collide only begin in one supernode.
    nodes = edges.selectExpr("explode(array(u, v)) AS node").distinct()
    summary = Summary(
        scratch.keep("members-0", nodes.withColumn("p", F.xxhash64("node"))),
        scratch.keep("superedges-0", add_up(edges.selectExpr("xxhash64(u) AS p", "xxhash64(v) AS q", "w"))),
    )
    unit = summary.superedges.selectExpr("exp(avg(ln(w)))").collect()[0][0]
    if unit is None:
        raise Refusal("the table has no edges, other than self loops and zero weights")
    current, idle = Round(summary, scratch, options, 1), 0
    target = max(1, math.floor(options.ratio * current.supernodes + 0.5))
    while idle < MAX_IDLE_ROUNDS:
        # Components that are down to one supernode must not squeeze the rest below half of the target.
        wanted = min(current.supernodes - target, current.linked - max(target // 2, 1))
        if wanted <= 0:
            break
        report(f"round {current.number}: {current.supernodes} supernodes, {current.hubs} of them hubs")
        merges = current.choose(scratch.keep("proposals", current.propose(unit)), wanted)
        if merges is None:
            idle += 1
        else:
            idle, summary = 0, current.contract(merges)
        current = Round(summary, scratch, options, current.number + 1)
    short = f", short of {target}, because components are never merged" if current.supernodes > target else ""
    report(f"{current.supernodes} supernodes after {current.number - 1} rounds{short}")
    return summary


def report(line: str) -> None:
    print(f"summarize: {line}", file=sys.stderr, flush=True)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Summarize a graph for gelsumm import.")
    parser.add_argument("edges", help="a Parquet file or folder")
    parser.add_argument("out", help="where to write the folders partition and superedges, which must not exist")
    parser.add_argument("--ratio", type=float, default=Options.ratio, help="supernodes per node (default %(default)s)")
    parser.add_argument("--seed", type=int, default=Options.seed)
    parser.add_argument("--shard", type=int, default=Options.shard, help="superedges of a hub that are joined together (default %(default)s)")
    parser.add_argument("--source", default="source", help="the column of an edge's first node")
    parser.add_argument("--target", default="target", help="the column of an edge's second node")
    parser.add_argument("--weight", help="the column of an edge's weight, or none (default weight, if there is one)")
    parser.add_argument("--duplicates", choices=["max", "sum"], default="max", help="what a repeated edge keeps of its weights")
    parser.add_argument("--directed", action="store_true", help="an edge is no repeat of its reverse")
    given = parser.parse_args()
    if not 0 < given.ratio <= 1:
        parser.error(f"ratio is {given.ratio}; it must be above 0 and at most 1")
    if given.shard < 1:
        parser.error(f"shard is {given.shard}; it must be at least 1")
    return given


def main() -> None:
    given = arguments()
    spark = SparkSession.builder.appName("gelsumm").config("spark.sql.codegen.cache.maxEntries", 1000).getOrCreate()
    scratch = Scratch(spark, f"{given.out}/_scratch")
    partition, superedges = f"{given.out}/partition", f"{given.out}/superedges"
    try:
        for folder in partition, superedges:
            if exists(spark, folder):
                raise Refusal(f"{folder} exists; remove it, or write elsewhere")
        edges = read_edges(spark.read.parquet(given.edges), given.source, given.target, given.weight)
        summary = summarize(merge_repeats(edges, given.duplicates, given.directed), Options(given.ratio, given.seed, given.shard), scratch)
        summary.members.selectExpr("node", "p AS supernode").write.parquet(partition)
        summary.superedges.selectExpr("p AS source", "q AS target", "w AS weight").write.parquet(superedges)
    except Refusal as refusal:
        sys.exit(f"summarize: {refusal}")
    finally:
        remove(spark, scratch.folder)
        spark.stop()


if __name__ == "__main__":
    main()
