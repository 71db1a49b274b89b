"""Options that several commands share."""

import re
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from reviewfleet.agents.manifest import MAX_PACK
from reviewfleet.agents.spec import PRESETS
from reviewfleet.cli.console import Format
from reviewfleet.models.pricing import DOLLAR

MOST_DOLLARS = 1_000_000  # Redis's scripts count nanodollars exactly up to nine times this.


class TwoColumns(StrEnum):
    ROWS = "rows"
    FIELDS = "fields"


def _nanodollars(text: str) -> int:
    number = re.fullmatch(r"\$?([0-9]*\.?[0-9]+)", text.strip())
    if not (number and 1 <= (amount := int(Decimal(number[1]) * DOLLAR)) <= MOST_DOLLARS * DOLLAR):
        raise BadParameter(
            f"{text!r} is not an amount of US dollars above 0 and up to {MOST_DOLLARS}, such as 2.50"
        )
    return amount


FormatOption = Annotated[Format, Option("--format", help="How to print the results.")]
ModelOption = Annotated[
    str | None, Option(help="provider:name, such as openai:gpt-4o, or a configured name.")
]
ManifestOption = Annotated[str | None, Option(metavar="FILE", help="A manifest's path, or a bundled name.")]
PresetOption = Annotated[str | None, Option(help=f"How turns are taken: {', '.join(PRESETS)}.")]
InstructionsOption = Annotated[str | None, Option(help="What the whole team should put first.")]
PackOption = Annotated[
    int | None,
    Option(min=1, max=MAX_PACK, metavar="N", help="Review sibling records together, at most N in a call."),
]
DetachOption = Annotated[bool, Option("--detach", help="Print the batch's id and leave it running.")]
PatienceOption = Annotated[
    float, Option(min=0, help="Seconds to wait for the model's first answer; 0 for no limit.")
]
PossibleOption = Annotated[bool, Option("--possible", help="Show the findings that are not sure too.")]
AllOption = Annotated[bool, Option("--all", help="List every place, instead of the causes.")]
CauseOption = Annotated[
    list[str] | None,
    Option("--cause", metavar="ID", help="List only the places of this cause, or of this rule."),
]
LinksOption = Annotated[bool, Option("--links", help="Try every link, and compare the record with its data.")]
ProfileOption = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="Hold records to dcat-ap, dcat-us, stac, datacite, schema-org, worldbank, or a JSON Schema or SHACL file.",
    ),
]
NoAdviceOption = Annotated[bool, Option("--no-advice", help="Leave out what the profile only recommends.")]
FreshOption = Annotated[bool, Option("--fresh", help="Use nothing that is kept from earlier runs.")]
MaxTokensOption = Annotated[int | None, Option(min=1, help="Pause the batch once it has spent this many.")]
MaxCostOption = Annotated[
    int | None,
    Option(
        parser=_nanodollars, metavar="AMOUNT", help="Pause the batch once it has spent this many US dollars."
    ),
]
WordsOption = Annotated[Path | None, Option(metavar="FILE", help="Your own words, which are never typos.")]
CatalogueOption = Annotated[
    list[str] | None, Option(metavar="PATH", help="Read these records too, as context only.")
]
EncodingOption = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of files that are not Unicode, such as cp1250.")
]
TwoColumnsOption = Annotated[
    TwoColumns | None,
    Option(help="Whether a table of two columns has a record in each row, or is one record's fields."),
]
LimitOption = Annotated[int | None, Option(min=1, help="Take only the first N records.")]
ConcurrencyOption = Annotated[int | None, Option(min=1, max=2000, help="Reviews at once, with no fleet.")]
BaselineOption = Annotated[Path | None, Option(metavar="FILE", help="Let the findings in this file pass.")]
UpdateBaselineOption = Annotated[
    bool, Option("--update-baseline", help="Write this run's findings to the baseline.")
]
BatchArgument = Annotated[str | None, Argument(help="Default: this folder's latest batch.")]
