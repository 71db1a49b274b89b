from typing import Any

import pytest

from reviewfleet.checks import run_checks


@pytest.mark.parametrize(
    ("record", "suggested"),
    [
        ({"country_code": "KNY"}, None),
        ({"countries": [{"code": "UK"}]}, None),
        ({"language": "zz-GB"}, None),
        ({"currency": "EUO"}, None),
        ({"title": "CÃ´te dâ€™Ivoire"}, "Côte d’Ivoire"),
        ({"title": "Café on the CÃ´te"}, "Café on the Côte"),
        ({"title": "C\ufffdte"}, None),
        ({"notes": "Sound text. TODO: add a link"}, "Sound text."),
        ({"title": "BiaÅ‚ystok and KrakÃ³w"}, "Białystok and Kraków"),
        ({"notes": "See htps:/example.org/a."}, "See https://example.org/a."),
        ({"url": "https://example..org"}, None),
        ({"notes": "TODO"}, None),
        ({"notes": "Lorem ipsum dolor"}, None),
    ],
)
def test_finds(record: dict[str, Any], suggested: str | None) -> None:
    (found,) = run_checks(["validity"], record)
    assert (found.fix, found.suggested) == (("exact", suggested) if suggested else ("unknown", found.current))


@pytest.mark.parametrize(
    "record",
    [
        {"country_code": "WLD", "country": "UK", "language": "pt-BR", "currency": "EUR", "code": "QQQ"},
        {
            "title": "«IRMÃ» E “AMANHÃ”",
            "notes": "Has the FIXME tag",
            "url": "https://example.org (seen 2020)",
        },
        {"currency_code": "XXX", "disease_code": "TBC", "label": "Todo", "language": "sql"},
        {"title": "SÃO PAULO, IRMÃ E MÃE, todo el año", "url": "https://example.org:8080/a?b=c"},
        {"": [[None, {}], 1.5], "url": "https://" + "a." * 100_000},
    ],
)
def test_leaves_alone(record: dict[str, Any]) -> None:
    assert run_checks(["validity"], record) == []
