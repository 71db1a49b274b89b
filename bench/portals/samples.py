"""Made-up datasets and ISO records, the same on every run, with one typo planted in known places."""

import random
import uuid
from datetime import date, timedelta
from typing import Any
from xml.sax.saxutils import escape

TYPO, CORRECTION = "populaton", "population"

# Dataset number n has the typo in PLACES[n % 50], if there is such an entry.
PLACES = [
    "notes",
    "title",
    "resource name",
    "resource description",
    "extra",
    "tag",
    "everywhere",
    "both tags",
]

ORGANISATIONS = {
    "statistics": "Statistics Office",
    "health": "Health Department",
    "transport": "Transport Authority",
    "environment": "Agence de l’environnement",
    "education": "Education Department",
}
TOPICS = [
    "air quality", "bus journeys", "clinic visits", "crop yields", "energy use", "food prices", "forest cover",
    "house sales", "library loans", "rainfall", "river levels", "road traffic", "school places", "water supply",
]  # fmt: skip
AREAS = ["Lisbon", "Nairobi", "São Paulo", "Montréal", "Kraków", "Oslo", "Lima", "Hanoi", "Zürich", "Accra"]
SENTENCES = [
    "The figures are checked before they are published.",
    "Small counts are rounded to protect privacy.",
    "Earlier years may be revised when late returns arrive.",
    "Each row describes one district in one period.",
    "Blank cells mean that no reading was taken.",
    "Rates are given for the resident population.",
    'Values marked "provisional" may change.',
    "See the **method** file for terms & conditions.",
]
OTHER_SCRIPTS = [
    "Données révisées chaque année.",
    "数据每年更新。",
    "يتم تحديث البيانات سنويا.",
    "Open data 📊",
]


def datasets(count: int) -> list[dict[str, Any]]:
    return [_dataset(number) for number in range(count)]


def _dataset(number: int) -> dict[str, Any]:
    chance = random.Random(number)
    topic, area, year = chance.choice(TOPICS), chance.choice(AREAS), chance.randint(2005, 2024)
    lines = [
        f"This dataset describes {topic} in {area} in {year}.",
        *chance.sample(SENTENCES, chance.randint(1, 4)),
    ]
    if number % 7 == 0:
        lines.append(chance.choice(OTHER_SCRIPTS))
    name = f"{topic.replace(' ', '-')}-{number:04}"
    extras = {
        "update_frequency": chance.choice(["Monthly", "Quarterly", "Yearly"]),
        "coverage": f"All districts of {area}",
        "reference_year": str(year),
    }
    tags = [
        topic,
        *chance.sample(["annual", "districts", "open data", "survey", "économie"], chance.randint(0, 3)),
    ]
    resources = [
        {
            "id": _identifier(chance),
            "name": f"{topic.capitalize()} in {year}, part {part}",
            "description": chance.choice(SENTENCES),
            "format": kind,
            "url": f"https://example.org/{name}/{part}.{kind.lower()}",
        }
        for part, kind in enumerate(chance.sample(["CSV", "JSON", "XLSX", "PDF"], chance.randint(1, 4)), 1)
    ]
    title = f"{topic.capitalize()} in {area}, {year} (series {number})"

    place = PLACES[number % 50] if number % 50 < len(PLACES) else None
    if place in ("notes", "everywhere"):
        lines.insert(1, f"It covers the whole {TYPO} of the city.")
    if place in ("title", "everywhere"):
        title = f"Resident {TYPO} and {title[0].lower()}{title[1:]}"
    if place in ("resource name", "everywhere"):
        resources[-1]["name"] = f"Resident {TYPO} by district"
    if place in ("resource description", "everywhere"):
        resources[0]["description"] = f"Totals for the {TYPO} of each district."
    if place in ("extra", "everywhere"):
        extras["coverage"] = f"The resident {TYPO} of {area}"
    if place in ("tag", "everywhere", "both tags"):
        tags.append(TYPO)
    if place == "both tags":
        tags.append(CORRECTION)
    return {
        "id": _identifier(chance),
        "name": name,
        "title": title,
        "notes": ("\r\n\r\n" if number % 3 == 0 else " ").join(lines),
        "owner_org": chance.choice(list(ORGANISATIONS)),
        "private": number % 13 == 12,
        "license_id": chance.choice(["cc-by", "cc-zero", "odc-odbl"]),
        "maintainer_email": "data@example.org",
        "tags": [{"name": tag} for tag in tags],
        "extras": [{"key": key, "value": value} for key, value in extras.items()],
        "resources": resources,
    }


def _identifier(chance: random.Random) -> str:
    return str(uuid.UUID(int=chance.getrandbits(128), version=4))


ISO = """\
<?xml version="1.0" encoding="UTF-8"?>
<MD_Metadata xmlns="http://www.isotc211.org/2005/gmd" xmlns:gco="http://www.isotc211.org/2005/gco">
  <fileIdentifier><gco:CharacterString>{id}</gco:CharacterString></fileIdentifier>
  <language><gco:CharacterString>eng</gco:CharacterString></language>
  <hierarchyLevel><MD_ScopeCode codeList="#MD_ScopeCode" codeListValue="{kind}">{kind}</MD_ScopeCode></hierarchyLevel>
  <dateStamp><gco:DateTime>{day}T12:00:00Z</gco:DateTime></dateStamp>
  <identificationInfo>
    <MD_DataIdentification>
      <citation><CI_Citation><title><gco:CharacterString>{title}</gco:CharacterString></title></CI_Citation></citation>
      <abstract><gco:CharacterString>{notes}</gco:CharacterString></abstract>
      <descriptiveKeywords><MD_Keywords>{keywords}</MD_Keywords></descriptiveKeywords>
    </MD_DataIdentification>
  </identificationInfo>
</MD_Metadata>
"""


def iso_records(count: int) -> list[str]:
    """Record number n was changed n days after 1 January 2024, and every tenth is a series."""
    keyword = "<keyword><gco:CharacterString>{}</gco:CharacterString></keyword>"
    return [
        ISO.format(
            id=dataset["id"],
            kind="series" if number % 10 == 9 else "dataset",
            day=date(2024, 1, 1) + timedelta(number),
            title=escape(dataset["title"]),
            notes=escape(dataset["notes"]),
            keywords="".join(keyword.format(escape(tag["name"])) for tag in dataset["tags"]),
        )
        for number, dataset in enumerate(datasets(count))
    ]
