"""The licences that data is published under. One with no version is a term of its own, since none may be guessed."""

from collections.abc import Iterator
from functools import cache

from reviewfleet.records.vocabularies.terms import EU, Term, Vocabulary

_CC = {
    "BY": "Attribution",
    "BY-SA": "Attribution-ShareAlike",
    "BY-NC": "Attribution-NonCommercial",
    "BY-ND": "Attribution-NoDerivatives",
    "BY-NC-SA": "Attribution-NonCommercial-ShareAlike",
    "BY-NC-ND": "Attribution-NonCommercial-NoDerivatives",
}
_CC_VERSIONS = {"4.0": "International", "3.0": "Unported", "2.5": "Generic", "2.0": "Generic"}
_ODC = "https://opendatacommons.org/licenses"
_OGL = "https://www.nationalarchives.gov.uk/doc/open-government-licence/version"
# Each with its SPDX id, its short names, its full names and its addresses.
_OTHERS = (
    (
        "CC0-1.0",
        "CC0 1.0|CC0|CC0 1.0 Universal|cc-zero",
        "Creative Commons Zero v1.0 Universal|Creative Commons CCZero|CC0 1.0 Universal Public Domain Dedication",
        "https://creativecommons.org/publicdomain/zero/1.0/",
    ),
    (
        "ODbL-1.0",
        "ODbL 1.0|ODbL|odc-odbl",
        "Open Data Commons Open Database License v1.0|Open Data Commons Open Database License (ODbL)|Open Database License",
        f"{_ODC}/odbl/1-0/|{_ODC}/odbl/|{_ODC}/odbl/1.0/",
    ),
    (
        "ODC-By-1.0",
        "ODC-By 1.0|ODC-By|odc-by|ODC-BY",
        "Open Data Commons Attribution License v1.0|Open Data Commons Attribution License",
        f"{_ODC}/by/1-0/|{_ODC}/by/|{_ODC}/by/1.0/",
    ),
    (
        "PDDL-1.0",
        "PDDL 1.0|PDDL|odc-pddl|ODC-PDDL-1.0",
        "Open Data Commons Public Domain Dedication and License (PDDL)",
        f"{_ODC}/pddl/1-0/|{_ODC}/pddl/|{_ODC}/pddl/1.0/",
    ),
    *(
        (
            f"OGL-UK-{n}.0",
            f"OGL v{n}.0|OGL {n}.0|OGL v{n}",
            f"Open Government Licence v{n}.0|Open Government Licence v{n}",
            f"{_OGL}/{n}/",
        )
        for n in (1, 2, 3)
    ),
    (
        "OGL-Canada-2.0",
        "ca-ogl-lgo",
        "Open Government Licence - Canada",
        "https://open.canada.ca/en/open-government-licence-canada",
    ),
    (
        "DL-DE-BY-2.0",
        "dl-de/by-2-0|dl-by-de/2.0",
        "Datenlizenz Deutschland – Namensnennung – Version 2.0|Data licence Germany – attribution – version 2.0",
        "https://www.govdata.de/dl-de/by-2-0|http://dcat-ap.de/def/licenses/dl-by-de/2.0",
    ),
    (
        "DL-DE-ZERO-2.0",
        "dl-de/zero-2-0|dl-zero-de/2.0",
        "Datenlizenz Deutschland – Zero – Version 2.0|Data licence Germany – zero – version 2.0",
        "https://www.govdata.de/dl-de/zero-2-0|http://dcat-ap.de/def/licenses/dl-zero-de/2.0",
    ),
    (
        "etalab-2.0",
        "lov2",
        "Licence Ouverte / Open Licence version 2.0|Licence Ouverte v2.0 (Etalab)|Etalab Open License 2.0",
        "",
    ),
    (
        "NLOD-2.0",
        "NLOD 2.0",
        "Norwegian Licence for Open Government Data (NLOD) 2.0",
        "https://data.norge.no/nlod/en/2.0",
    ),
    (
        "CDLA-Permissive-2.0",
        "",
        "Community Data License Agreement Permissive 2.0",
        "https://cdla.dev/permissive-2-0/",
    ),
    ("CDLA-Sharing-1.0", "", "Community Data License Agreement Sharing 1.0", "https://cdla.dev/sharing-1-0/"),
    ("MIT", "", "MIT License", "https://opensource.org/licenses/MIT"),
    (
        "Apache-2.0",
        "Apache 2.0",
        "Apache License 2.0|Apache License, Version 2.0",
        "https://www.apache.org/licenses/LICENSE-2.0",
    ),
    ("BSD-3-Clause", "BSD 3-Clause", "BSD 3-Clause License", "https://opensource.org/licenses/BSD-3-Clause"),
    ("BSD-2-Clause", "BSD 2-Clause", "BSD 2-Clause License", "https://opensource.org/licenses/BSD-2-Clause"),
)
_REGISTERS = (
    "spdx.org/licenses/",
    "opendefinition.org/licenses/",
    "dcat-ap.de/def/licenses/",
    "europa.eu/resource/authority/licence/",
)


def _term(
    spdx: str, labels: str, names: str, addresses: str, eu: str = "", aliases: tuple[str, ...] = ()
) -> Term:
    given = {
        "id": spdx,
        "id, lower": spdx.lower(),
        "label": labels,
        "name": names,
        "url": addresses,
        "eu": eu,
    }
    given["spdx url"] = f"https://spdx.org/licenses/{spdx}" if addresses else ""
    return Term(
        spdx, {style: tuple(forms.split("|")) for style, forms in given.items() if forms}, aliases=aliases
    )


def _creative_commons() -> Iterator[Term]:
    for code, words in _CC.items():
        yield _term(f"CC-{code}", f"CC {code}", f"Creative Commons {words}", "")
        for version, scope in _CC_VERSIONS.items():
            name, label = f"Creative Commons {words} {version}", f"CC {code} {version}"
            yield _term(
                f"CC-{code}-{version}",
                label,
                f"{name} {scope}|{name}|{name} {scope} ({label})|{name} ({label})|{words} {version} {scope} ({label})",
                f"https://creativecommons.org/licenses/{code.lower()}/{version}/",
                f"{EU}licence/CC_{code.replace('-', '')}_4_0" if version == "4.0" else "",
                (f"CC {code} {version.removesuffix('.0')}", f"Creative Commons {code} {version}"),
            )


@cache
def licences() -> Vocabulary[Term]:
    return Vocabulary([*_creative_commons(), *(_term(*each) for each in _OTHERS)])


def is_listed(text: str) -> bool:
    """Whether the licence is named as some register of licences names it."""
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    if term := licences().term(text):
        return bool(term.styles_of(text))
    try:
        return any(each in text for each in _REGISTERS) or bool(canonicalize_license_expression(text[:200]))
    except InvalidLicenseExpression:
        return False
