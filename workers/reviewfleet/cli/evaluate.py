"""The commands that measure a team: `eval`, and `cases`, which makes its input from decisions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from rich.console import RenderableType
from rich.table import Table
from typer import Argument, Exit, Option

from reviewfleet.agents.spec import Spec
from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, Format, messages, print_results, say, warn
from reviewfleet.cli.decided import read_decided, say_not_made
from reviewfleet.cli.progress import PATIENCE, follow
from reviewfleet.cli.workers import Workers
from reviewfleet.errors import InputError, ReviewError
from reviewfleet.evaluation.cases import Case, among, case_from, in_packs, read_cases
from reviewfleet.evaluation.scores import RATES, ScoredRun, compare, score, summarise
from reviewfleet.fleet.queues import open_store
from reviewfleet.records.paths import resolve, value_at
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.table import problems
from reviewfleet.report.terminal import counted, json_text, plain
from reviewfleet.store.profile import Profile
from reviewfleet.submission.submitter import Options

_TITLES = {"found": "Found", "fixed": "Fixed", "false_alarm": "False alarms"}


def evaluate(
    path: Annotated[Path, Argument(metavar="CASES", help="Cases as JSON Lines, or a saved run (.json).")],
    model: options.ModelOption = None,
    manifest: options.ManifestOption = None,
    preset: options.PresetOption = None,
    instructions: options.InstructionsOption = None,
    words: options.WordsOption = None,
    pack: options.PackOption = None,
    form: options.FormatOption = Format.TABLE,
    output: Annotated[Path | None, Option(help="Save the run to this .json file, to compare later.")] = None,
    baseline: Annotated[
        Path | None, Option("--compare", metavar="RUN", help="Compare with a saved run.")
    ] = None,
    catalogue: Annotated[
        str | None, Option(metavar="PATH", help="Review the cases as records of this catalogue.")
    ] = None,
    limit: options.LimitOption = None,
    max_tokens: options.MaxTokensOption = None,
    patience: options.PatienceOption = PATIENCE,
) -> None:
    if output and (output.suffix != ".json" or output.exists() or not output.absolute().parent.is_dir()):
        raise InputError(
            f"--output {output}: give a new file, in a folder that exists, whose name ends in .json"
        )
    earlier = ScoredRun.read(baseline) if baseline else None
    if path.suffix == ".json":
        run = ScoredRun.read(path)
        run.scores = run.scores[:limit]
    else:
        chosen = read_cases(path)[:limit]
        # Fresh, since answers from the store would show no calls and no tokens.
        asked = Options("eval", fresh=True, max_tokens=max_tokens, catalogue=among(chosen, catalogue))
        with Workers(model) as workers:
            spec = workers.plan(manifest, preset=preset, instructions=instructions, words=words, pack=pack)
            run = _run(
                workers, spec, chosen, workers.manifest_name(manifest, packed=bool(pack)), asked, patience
            )
    if output:
        access = access_of([path, catalogue] if catalogue else [path], output)
        write_atomically(output, f"{run.model_dump_json(indent=2)}\n".encode(), access)
    if earlier and not {each.key for each in earlier.scores} & {each.key for each in run.scores}:
        warn(f"{baseline} has no case in common with this run, so there is nothing to compare.")
        earlier = None
    summary = summarise(run) | ({"comparison": compare(earlier, run)} if earlier else {})
    if form == Format.TABLE:
        print_results(_tables(summary))
    else:
        print(json_text(summary, indent=2 if form == Format.JSON else None))
    raise Exit(INCOMPLETE if summary["overall"]["incomplete"] else 0)


def cases(
    decisions: Annotated[list[Path], Argument(metavar="DECISIONS...", help="Files saved from the board.")],
    output: Annotated[Path, Option(help="The .jsonl file to write.")],
) -> None:
    if output.suffix != ".jsonl" or output.exists():
        raise InputError(f"--output {output}: give a new file whose name ends in .jsonl")
    jobs, made, missing = open_store().jobs, [], 0
    read = read_decided(decisions, needs_batch=True)
    say_not_made(read.undecided)
    decided = read.decisions
    by_field = defaultdict(list)
    for decision in decided:
        by_field[decision.job_id, decision.path].append(decision)
    for (job_id, path), alike in by_field.items():
        record = jobs.record(job_id)
        steps = resolve(record, path) if record else None
        if record and steps and (case := case_from(record, value_at(record, steps), alike)):
            made.append(case)
        else:
            missing += 1
    if not made:
        raise InputError("no case can be made: the decisions' jobs must still be in this Redis")
    access = access_of((each.source.file for each in decided if each.source), output)
    write_atomically(output, "".join(f"{case.model_dump_json()}\n" for case in made).encode(), access)
    why = "the job has expired, the field was missing, or its fixes conflict or need a value"
    left_out = f" Left out {counted(missing, 'field')}: {why}."
    say(f"Wrote {output}: {counted(len(made), 'case')}.{left_out if missing else ''}")


def _run(
    workers: Workers, spec: Spec, chosen: list[Case], team: str, asked: Options, patience: float
) -> ScoredRun:
    if spec.manifest.output != "findings":
        raise InputError("this team gives its own JSON, so it has no findings to score")
    records = [record for case in chosen for record in case.records()]
    if spec.is_packed:
        profile = workers.submitter.profile or Profile()
        records, packing = in_packs(chosen, asked.catalogue or (), spec, profile)
        asked, team = replace(asked, packing=packing), f"{team}, packs of up to {spec.manifest.pack}"
    batch = follow(workers, workers.start_batch(spec, records, asked), patience)
    if batch.unfinished:
        raise ReviewError(f"{batch.paused}. The same command picks the run up where it was")
    jobs = workers.store.jobs.results(batch)[: 2 * len(chosen)]
    for problem in problems(jobs):
        messages.print(problem, soft_wrap=True)
    scores = [score(*three) for three in zip(chosen, jobs[::2], jobs[1::2], strict=True)]
    return ScoredRun(
        team=f"{team}, {spec.preset}, {batch.model}" if batch.model else f"{team}, no model", scores=scores
    )


def _tables(summary: dict[str, Any]) -> Iterator[RenderableType]:
    yield plain(summary["team"], "bold")
    table = Table(
        "Kind", "Cases", *_TITLES.values(), "Other findings", "Calls", "Tokens", box=None, pad_edge=False
    )
    for kind, row in [("all", summary["overall"]), *summary["by_kind"].items()]:
        rates = (_rate(row[name]) for name in RATES)
        table.add_row(
            plain(kind),
            str(row["cases"]),
            *rates,
            _mean(row["other_findings"]),
            f"{row['calls']:,}",
            f"{row['tokens']:,}",
        )
    yield table
    yield plain(
        "In brackets: 95% confidence intervals. Other findings are per record. Each case is reviewed twice.",
        "dim",
    )
    if incomplete := summary["overall"]["incomplete"]:
        yield plain(
            f"{counted(incomplete, 'review')} failed or partial; what they missed counts as not found.",
            "yellow",
        )
    if comparison := summary.get("comparison"):
        yield plain(
            f"\nAgainst {comparison['baseline']}, on the {counted(comparison['cases'], 'case')} in both:",
            "bold",
        )
        for name, title in _TITLES.items():
            change = comparison[name]
            verdict = "" if change["p"] < 0.05 else ", which could be chance"
            yield plain(
                f"{title}: {change['gained']} more, {change['lost']} fewer (p = {change['p']:.2g}{verdict})"
            )
        yield plain("Tokens: {:,} before, {:,} now".format(*comparison["tokens"]))


def _rate(rate: dict[str, Any] | None) -> str:
    return (
        "{} {:.0%} ({:.0%}-{:.0%})".format(f"{rate['count']}/{rate['of']}", rate["rate"], *rate["interval"])
        if rate
        else "-"
    )


def _mean(mean: dict[str, Any] | None) -> str:
    interval = " ({:.2f}-{:.2f})".format(*mean["interval"]) if mean and mean["interval"] else ""
    return f"{mean['mean']:.2f}{interval}" if mean else "-"
