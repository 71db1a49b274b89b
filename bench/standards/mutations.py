"""Seeded damage to records. It knows nothing of the profiles: any key of any example may be hit."""

import copy
from collections.abc import Iterator
from random import Random
from typing import Any

VALUES = [
    *(None, "", "some words", "2021", "2021-03-04", "04/03/2021", "2021-13-45", "2021-03-04T10:00:00Z"),
    *("2021-03-04T10:00:00", "https://example.org/a", "www.example.org/a b", "a@example.org", "x" * 300),
    *(0, 7, -200, 1.5, True, [], {}, ["word"], [{}], {"name": "Someone"}),
]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each object or list, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(record: dict[str, Any], random: Random) -> dict[str, Any]:
    record = copy.deepcopy(record)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        if not record:
            break
        holder, key = random.choice(list(places(record)))
        value, how = holder[key], random.randrange(10)
        if how < 3:
            del holder[key]
        elif how == 3:
            holder[key] = value[0] if isinstance(value, list) and value else [value]
        elif how == 4 and isinstance(value, str):
            cut = random.randrange(len(value) + 1)
            holder[key] = random.choice(
                [value.upper(), value.lower(), f"{value} ", value[:cut] + value[cut + 1 :]]
            )
        elif how == 5 and isinstance(holder, dict):
            holder[random.choice([key.upper(), f"{key}s", key[:-1]])] = holder.pop(key)
        elif how == 5:
            holder.append(copy.deepcopy(value))
        else:
            holder[key] = copy.deepcopy(random.choice(VALUES))
    return record


def mutated_graph(triples: list[Any], random: Random) -> list[Any]:
    from rdflib import XSD, Literal, URIRef  # Only the oracles' environment has it.

    values = [
        *(
            Literal("some words"),
            Literal("mots", lang="fr"),
            Literal("2021-03-04"),
            Literal(7),
            Literal("CSV"),
        ),
        *(Literal("https://example.org/a"), URIRef("https://example.org/a"), URIRef("mailto:a@example.org")),
        *(
            Literal(text, datatype=datatype, normalize=False)
            for text in ("2021-03-04", "04/03/2021", "2021-03-04T10:00:00Z", "12", "P1D")
            for datatype in (XSD.date, XSD.dateTime, XSD.decimal, XSD.duration, XSD.nonNegativeInteger)
        ),
    ]
    triples = list(triples)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        at, how = random.randrange(len(triples)), random.randrange(10)
        subject, predicate, value = triples[at]
        other = random.choice(random.choice([values[:8], values, [each[2] for each in triples]]))
        if how < 3 and len(triples) > 1:  # An empty file is no record.
            del triples[at]
        elif how < 5:
            triples.append((subject, predicate, other))
        elif how == 5:
            triples.append((subject, random.choice(triples)[1], other))
        elif how == 6:
            triples[at] = subject, URIRef(f"{predicate}s"), value
        elif how == 7 and isinstance(value, URIRef):
            triples[at] = subject, predicate, Literal(str(value))
        else:
            triples[at] = subject, predicate, other
    return triples
