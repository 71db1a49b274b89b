"""The pure parts: which texts are links, which networks are open, and what a body is."""

import random
from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.links.addresses import is_persistent, is_temporary, move_between, normal
from reviewfleet.links.answer import Answer, Reply
from reviewfleet.links.content import read_content
from reviewfleet.links.guard import may_reach
from reviewfleet.links.places import links_in
from reviewfleet.links.verdicts import State, judge

A = "https://a.test"


def found(record):
    return [
        link.address.removeprefix(A)
        for link in links_in({"notes": record} if isinstance(record, str) else record)
    ]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        (f"See {A}/x. Or {A}/y, ({A}/z)!", ["/x", "/y", "/z"]),
        (f'[one]({A}/Rain_(film)) and [two]({A}/b "Title").', ["/Rain_(film)", "/b"]),
        (f"[{A}/a]({A}/a) <{A}/b> **{A}/c** _{A}/d_", ["/a", "/a", "/b", "/c", "/d"]),
        (f'<a href="{A}/a b?x=1&amp;copy=2">{A}/c</a><br>{A}/d<br>', ["/a%20b?x=1&copy=2", "/c", "/d"]),
        (f"Go to {A}/a\\_b&nbsp;now, or “{A}/c”.", ["/a_b", "/c"]),
        (f"{A}/a;{A}/b|{A}/c", ["/a", "/b", "/c"]),
        (f"{A}/web/2020/{A}/old", [f"/web/2020/{A}/old"]),
        (f"One\\n{A}/a and{A}/b#/{{id}}", ["/a", "/b"]),
        (f"|Rain|{A}/a|2020|\nSee {A}/b—it is monthly.", ["/a", "/b"]),
        ("HTTPS://A.test:443/Größe#top", ["/Gr%C3%B6%C3%9Fe"]),
        (f"{A}/item?id={{0A1B2C3D-1111-2222}}", ["/item?id=%7B0A1B2C3D-1111-2222%7D"]),
        (
            f"{A}/{{z}}/{{x}}.png {A}/v1/<id>/x {A}/$DATASET {A}/:id {A}/*.csv {A}/YYYY/MM {A}/{{{{ id }}}}",
            [],
        ),
        (f"Run `curl {A}/api` or\n```\n{A}/api\n```", []),
        (f'<svg xmlns="{A}/ns"> http://www.w3.org/2001/XMLSchema#date http://schema.org/name', []),
    ],
)
def test_links_are_found_in_text_markdown_and_html(text, paths):
    assert found(text) == paths


def test_names_of_things_are_no_links():
    names = dict.fromkeys(
        ("@context", "$schema", "@id", "identifier", "@xmlns:gmd", "conformsTo", "@codeList"), f"{A}/name"
    )
    names |= {"stac_extensions": [f"{A}/name"], "dcat:theme": {"@id": f"{A}/name"}, "about": f"{A}/terms#"}
    links = {"dcat:accessURL": {"@id": f"{A}/a"}, "guid": f"{A}/10.1234/b", "url": f" {A}/My File.csv"}
    assert found(names | links | {"extras": [{"key": "source", "value": f"{A}/c"}]}) == [
        "/a",
        "/10.1234/b",
        "/My%20File.csv",
        "/c",
    ]


def test_an_address_that_may_go_on_is_doubtful():
    texts = (f"Get {A}/Annual Report.pdf now", f"Get {A}/annual-\nreport now", f"Get {A}/report now.")
    assert [link.is_doubtful for text in texts for link in links_in({"notes": text})] == [True, True, False]


PIECES = st.sampled_from(
    [*"()[]<>\"'`\\ \n#?&;{}@:%é\ud800", "](", "href=", "http://", f"{A}/", "[::1]", "&amp;", "<code>"]
)


@given(st.lists(PIECES, max_size=30).map("".join), st.sampled_from(["url", "notes"]))
def test_any_text_gives_links_that_are_apart_and_have_one_spelling(text, key):
    end = 0
    for link in links_in({key: text}):
        assert end <= link.start < link.end <= len(text) and text[link.start :].startswith("http")
        assert link.address.isascii() and normal(link.address) == link.address and " " not in link.address
        end = link.end


@given(*[st.lists(st.sampled_from(["/", "a", "b", "?", "="]), max_size=8).map("".join)] * 2)
def test_a_move_turns_the_old_address_into_the_new(one, other):
    old, new = normal(f"{A}/{one}"), normal(f"https://b.test/{other}")
    before, after = move_between(old, new)
    assert before.startswith(A) and after + old.removeprefix(before) == new


def test_persistent_and_temporary_addresses_are_known():
    persistent = (
        "https://doi.org/10.1/x",
        "http://hdl.handle.net/1/2",
        f"{A}/ark:/1/x",
        "https://w3id.org/x",
        f"{A}/handle/1/2",
    )
    temporary = (
        f"{A}/f?X-Amz-Expires=60",
        f"{A}/f?sv=1&sig=ab",
        f"{A}/f;jsessionid=1",
        f"{A}/f?access_token=1",
    )
    assert all(map(is_persistent, persistent)) and all(map(is_temporary, temporary))
    assert not is_persistent(f"{A}/data/10.csv") and not is_temporary(f"{A}/f?id=1&page=2")


@pytest.mark.parametrize(
    "address",
    [
        *(
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "0.0.0.0",
            "224.0.0.1",
        ),
        *(
            "255.255.255.255",
            "192.0.0.8",
            "::",
            "::1",
            "fe80::1%eth0",
            "fd00::1",
            "fec0::1",
            "ff0e::1",
            "::10.0.0.1",
        ),
        *("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::1"),
    ],
)
def test_what_is_not_public_is_refused(address):
    assert not may_reach(address, ())


def test_public_and_allowed_addresses_are_open():
    assert all(
        may_reach(each, ()) for each in ("11.0.0.1", "2a00::1", "64:ff9b::11.0.0.1", "::ffff:11.0.0.1")
    )
    assert [may_reach(each, [ip_network("10.0.0.0/8")]) for each in ("10.9.9.9", "192.168.0.1")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("<title>404</title>", "gone"),
        ("<html><title>Valley</title><h1>Oops! That page can’t be found.</h1>" + "Menu. " * 500, "gone"),
        ("<html><title>Fehler 404 – Seite nicht gefunden</title>", "gone"),
        ('{"success": false, "error": {"message": "Not found", "__type": "Not Found Error"}}', "gone"),
        ("File not found.", "gone"),
        ("<html><title>How to mend a page not found error</title>", ""),
        ("<html><title>Species not found in the 2020 survey</title>", ""),
        ("<html><title>Form 404: returns</title><p>There were 404 returns.", ""),
        ("<html><title>Rain</title><script>const m = 'Page not found'</script><div id=app></div>", ""),
        ("code,meaning\n404,Not Found\n410,Gone\n", ""),
        ('{"error": {"code": 5}, "rows": []}', ""),
        ("<html><title>Just a moment...</title>", "challenge"),
    ],
)
def test_a_page_says_that_it_is_gone_only_in_so_many_words(body, says):
    assert read_content(body.encode()).says == says


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_tables_header_is_read_as_it_is_really_saved(encoding, delimiter):
    rows = [
        "Rain by station,,",
        "",
        'station,"rain in mm",note',
        *(f"Aber {n},{n},café" for n in range(9000)),
    ]
    body = "\r\n".join(rows).replace(",", delimiter).encode(encoding)[:65_536]
    assert read_content(body).columns == ("station", "rain in mm", "note")


def test_any_body_gives_evidence_that_can_be_stored_and_judged():
    rng = random.Random(1)
    pieces = [
        b"<html>",
        b"<title>",
        b"</title>",
        b"{",
        b'"error"',
        b":",
        b'"\\ud800"',
        b"}",
        b",",
        b"\n",
        b"\xff",
        b"\0",
        b"404",
        b'"',
    ]
    for _ in range(500):
        reply = Reply(
            address=A, status=200, content=read_content(b"".join(rng.choices(pieces, k=rng.randrange(12))))
        )
        answer = Answer(address=A, at=1, chain=(reply,))
        assert Answer.model_validate_json(answer.to_json()) == answer and judge(answer).state in State
