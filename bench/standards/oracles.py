"""Writes mutated files, and what the official validators say of each. It runs in their own environment."""

import json
import logging
import re
import sys
import time
import warnings
from pathlib import Path
from random import Random

from standards import examples
from standards.mutations import mutated, mutated_graph

_LISTS = {
    "accrualPeriodicity": "frequency",
    "format": "file-type",
    "language": "language",
    "status": "distribution-status",
    "availability": "planned-availability",
}
_TYPES = ("mediaType", "compressFormat", "packageFormat")


def load(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def error_places(errors):
    """Where each error is. For a missing or unknown field, that is the field."""
    for error in errors:
        at, value = list(error.absolute_path), error.instance
        if error.validator in ("required", "dependencies", "additionalProperties", "unevaluatedProperties"):
            keys = re.findall(r"'([^']*)'", error.message)
            yield from (
                [*at, key] for key in keys if (key in value) == error.validator.endswith("Properties")
            )
        else:
            yield at


def by_schema(folder, root, pattern):
    from jsonschema import FormatChecker, validators
    from referencing import Registry, Resource

    resources = [Resource.from_contents(load(path)) for path in folder.glob(pattern)]
    registry = Registry().with_resources((each.id().rstrip("#"), each) for each in resources).crawl()
    schema = load(folder / root)
    validator = validators.validator_for(schema)(schema, registry=registry, format_checker=FormatChecker())
    return lambda record: list(error_places(validator.iter_errors(record)))


def dcat_us(shared):
    folder = shared / "standards/dcat-us-1.1"
    catalogue, dataset = (
        by_schema(folder, f"schema/{name}.json", "schema/*.json") for name in ("catalog", "dataset")
    )
    catalogues = [load(path) for path in sorted(folder.glob("examples/*.json"))]
    return [(each, catalogue) for each in catalogues] + [(each, dataset) for each in catalogues[1]["dataset"]]


def stac_examples(shared):
    official = sorted(shared.glob("standards/stac-1.0.0/examples/**/collection.json"))
    return [load(path) for path in (*official, *sorted(shared.glob("corpus/catalogues/veda/*.json"))[::40])]


def stac_1_0(shared):
    root = "collection-spec/json-schema/collection.json"
    oracle = by_schema(shared / "standards/stac-1.0.0", root, "*/json-schema/*.json")
    return [(each, oracle) for each in stac_examples(shared)]


def stac_1_1(shared):
    from pystac import STACObjectType, STACValidationError
    from pystac.validation import JsonSchemaSTACValidator

    validator = JsonSchemaSTACValidator()

    def oracle(record):
        try:  # Told the version and the type, since it would fetch the schema of any other.
            validator.validate_core(record, STACObjectType.COLLECTION, "1.1.0")
        except STACValidationError as error:
            return list(error_places(error.source))
        return []

    return [
        (each | {"stac_version": "1.1.0", "stac_extensions": []}, oracle) for each in stac_examples(shared)
    ]


def datacite(shared):
    from datacite import schema45

    person = schema45.validator.schema["definitions"]["person"]["properties"]

    def oracle(record):
        """After any error in a creator, it also calls that creator's sound fields unknown. Those don't count."""
        errors = list(schema45.validator.iter_errors(record))
        echoes = [each for each in errors if each.validator == "unevaluatedProperties"]
        found = error_places(each for each in errors if each not in echoes)
        return [*found, *(each for each in error_places(echoes) if each[-1] not in person)]

    return [(each, oracle) for each in examples.DATACITE]


def worldbank(shared):
    from metadataschemas import document_schema, indicator_schema, microdata_schema
    from pydantic import ValidationError

    def by_model(model):
        def oracle(record):
            try:
                model.model_validate(record)
            except ValidationError as error:
                return [list(each["loc"]) for each in error.errors()]
            return []

        return oracle

    indicator, microdata = (load(path) for path in sorted(shared.glob("corpus/formats/nada/*.json")))
    return [
        (indicator, by_model(indicator_schema.TimeseriesSchema)),
        (microdata, by_model(microdata_schema.MicrodataSchema)),
        (examples.WORLD_BANK_DOCUMENT, by_model(document_schema.ScriptSchemaDraft)),
    ]


def json_cases(bases, count, random):
    for number in range(len(bases) + count):
        base, oracle = bases[number % len(bases)]
        record = base if number < len(bases) else mutated(base, random)
        if number < len(bases):
            oracle(record)  # Loading is not timed.
        began = time.process_time()
        found = oracle(record)
        yield "json", json.dumps(record, indent=1), found, time.process_time() - began, number < len(bases)


def dcat_ap_cases(shared, count, random):
    """The oracle is the core shapes, and those for the lists that must be used."""
    from pyshacl import validate
    from rdflib import SH, SKOS, Graph, URIRef

    folder = shared / "standards/dcat-ap-3.0.1/html"
    shapes = Graph().parse(folder / "shacl/shapes.ttl").parse(folder / "shacl/shapes_recommended.ttl")
    lists = Graph().parse(folder / "shacl/mdr-vocabularies.shape.ttl")
    for shape, _, part in list(lists.triples((None, SH.property, None))):
        if str(shape).endswith("CV") and _local(lists.value(part, SH.path)) not in (*_LISTS, *_TYPES):
            lists.remove((shape, SH.property, part))
    shapes += lists
    paths = [
        *sorted(folder.glob("examples/*.ttl")),
        *sorted(shared.glob("standards/dcat-ap-2.1.1/examples/*.nt")),
    ]
    bases = [Graph().parse(path) for path in paths] + [Graph().parse(data=examples.DCAT_AP)]
    bases = [_named(each) for each in bases]
    pool = [*bases, *[bases[-1]] * 2]  # The last has far more kinds of node and of value.
    context = {"dcat": "http://www.w3.org/ns/dcat#", "dct": "http://purl.org/dc/terms/", "title": "dct:title"}
    forms = [("ttl", "turtle", {}), ("rdf", "xml", {}), ("nt", "nt", {}), ("jsonld", "json-ld", {})]
    forms.append(("jsonld", "json-ld", {"context": context}))
    for number in range(len(bases) + count):
        graph = Graph()
        graph += bases[number] if number < len(bases) else mutated_graph(random.choice(pool), random)
        suffix, form, options = forms[number % len(forms)]
        text = graph.serialize(format=form, **options)
        graph = Graph().parse(data=text, format=form)  # Both sides judge the same file.
        for value in set(graph.objects()):  # The lists themselves are not at hand.
            if isinstance(value, URIRef) and (scheme := re.fullmatch(r"(.*/authority/[\w-]+)/\w+", value)):
                graph.add((value, SKOS.inScheme, URIRef(scheme[1])))
        began = time.process_time()
        _, report, _ = validate(graph, shacl_graph=shapes, allow_warnings=True)
        took = time.process_time() - began
        found = [
            [str(report.value(each, SH.focusNode)), _local(report.value(each, SH.resultPath))]
            for each in report.objects(None, SH.result)
            if report.value(each, SH.resultSeverity) == SH.Violation
        ]
        yield suffix, text, found, took, number < len(bases)


def _named(graph):
    """Its statements in a fixed order, with an address for each blank node, by which places are compared."""
    from rdflib import BNode, URIRef
    from rdflib.compare import to_canonical_graph

    def named(term):
        return URIRef(f"https://example.org/{term[:12]}") if isinstance(term, BNode) else term

    return sorted((tuple(map(named, each)) for each in to_canonical_graph(graph)), key=str)


def _local(iri):
    return re.split("[#/]", str(iri))[-1]


def main(name, shared, folder, count, seed):
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    shared, random = Path(shared), Random(f"{name} {seed}")
    bases = {
        "dcat-us": dcat_us,
        "stac 1.0": stac_1_0,
        "stac 1.1": stac_1_1,
        "datacite": datacite,
        "worldbank": worldbank,
    }
    cases = (
        json_cases(bases[name](shared), int(count), random)
        if name in bases
        else dcat_ap_cases(shared, int(count), random)
    )
    for number, (suffix, text, found, took, is_example) in enumerate(cases):
        (file := Path(folder, f"{number}.{suffix}")).write_text(text, encoding="utf-8")
        print(json.dumps({"file": str(file), "places": found, "seconds": took, "is_example": is_example}))


if __name__ == "__main__":
    main(*sys.argv[1:])
