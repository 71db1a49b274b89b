"""`check --links`, against a scripted web."""

import json
import signal
import socket
import sqlite3
import ssl
import subprocess

import pytest

from rig import free_port, until
from web import HANG, JSON, MISSING, TABLE, Page, bomb, data, ordinary_cases, page, redirect, told_of


def suggested(finding):
    (value,) = finding["suggested_metadata"].values()
    return value


def age(here, days):
    """Make the kept answers older."""
    with sqlite3.connect(here.rig.home / "links-1.sqlite") as database:
        for key, text in database.execute(
            "SELECT key, text FROM kept WHERE text LIKE '%\"chain\"%'"
        ).fetchall():
            answer = json.loads(text)
            answer |= {
                name: answer[name] - days * 86_400 for name in ("at", "failing_since") if name in answer
            }
            database.execute("UPDATE kept SET text = ? WHERE key = ?", [json.dumps(answer), key])
    database.close()


def test_every_ordinary_case_gets_its_verdict_with_evidence(here, web):
    cases = ordinary_cases(web)
    ran = here.run([{"resources": [resource]} for resource, _ in cases.values()])
    right = {
        name: "nothing" if verdict in ("alive", "unknown") else verdict
        for name, (_, verdict) in cases.items()
    }
    assert dict(zip(cases, map(told_of, ran.found), strict=True)) == right
    assert (
        ran.code == 1
        and "Checked 30 links on 30 hosts: 11 alive, 1 moved, 10 dead, 3 failing, 5 unknown." in ran.said
    )
    assert "Unknown: 3 behind a login" in ran.said
    for (resource, _), found in zip(cases.values(), ran.found, strict=True):
        for finding in found:
            assert f" UTC, GET {resource['url']}: " in finding["evidence"][0]["text"]


def test_without_the_flag_nothing_is_fetched_and_the_summary_counts_the_links(here, web):
    site = web.site()
    path = here.write([f"{site}/a", f"{site}/a#top", {"notes": f"See [this]({site}/b)."}])
    for command in ("check", "review"):
        assert "2 links were not checked; --links checks them." in here.rig.run(command, path).err
    assert not web.requests


def test_each_address_is_asked_once_by_an_honest_guest_and_kept_for_a_day(here, web):
    cookie = {"Set-Cookie": "visitor=1"}
    site = web.site({"/a": redirect("/b", 302, **cookie), "/b": page(), "/c": redirect("/b", 302)})
    here.rig.write(".netrc", f"machine {site.address} login me password secret")
    records = [f"{site}/a", f"{site}/a#x", {"notes": f'<a href="{site}/c">c</a> or {site}/b.'}]
    here.run(records, env={"HOME": str(here.rig.folder), "NETRC": str(here.rig.folder / ".netrc")})
    assert sorted(site.paths) == ["/a", "/b", "/c", "/robots.txt"]
    for request in site.requests:
        assert request.headers["user-agent"].startswith("reviewfleet/")
        assert not request.headers.keys() & {"cookie", "authorization"}
    age(here, 0.9)
    assert "kept from an earlier run" in here.run(records).said and len(site.paths) == 4
    age(here, 0.2)
    here.run(records)
    assert len(site.paths) == 7
    here.run(records, "--fresh")
    assert len(site.paths) == 11


def test_a_failing_link_is_sure_only_after_a_week_of_failing(here, web):
    site = web.site({"/always": Page(status=500), "/once": Page(status=500), "/ok": page()})
    records = [f"{site}/always", f"{site}/once", f"{web.closed()}/gone", f"{site}/ok"]
    assert list(map(told_of, here.run(records).found)) == ["failing"] * 3 + ["nothing"]
    age(here, 4)
    site.pages["/once"] = page()
    assert list(map(told_of, here.run(records).found)) == ["failing", "nothing", "failing", "nothing"]
    age(here, 4)
    site.pages["/once"] = Page(status=500)
    ran = here.run(records)
    assert list(map(told_of, ran.found)) == ["dead", "failing", "dead", "nothing"]
    assert "It has failed at every try since" in ran.found[0][0]["evidence"][1]["text"]


def test_a_host_that_moved_is_one_edit_and_its_dead_links_are_tried_there(here, web):
    new = web.site({f"/open/data/{name}": page(name) for name in ("a", "b", "c", "forgotten")})
    old = web.site({f"/data/{name}": redirect(f"{new}/open/data/{name}") for name in "abc"})
    text = f'[{old}/data/b]({old}/data/b#top) and <a href="{old}/data/c">c</a>'
    ran = here.run([f" {old}/data/a", {"notes": text}, f"{old}/data/forgotten", f"{old}/data/lost"])
    (first,), second, (forgotten,), (lost,) = ran.found
    assert suggested(first) == f" {new}/open/data/a"
    edits = [
        (each["wrong"], each["right"]) for found in (first, *second, forgotten) for each in found["edits"]
    ]
    assert edits == [(str(old), f"{new}/open")] * 5
    assert [(each["rule"], each["fix"]) for each in (first, forgotten, lost)] == [
        ("moved_link", "exact"),
        ("dead_link", "exact"),
        ("dead_link", "unknown"),
    ]
    assert f"Moved: 3 links from {old} to {new}/open." in ran.said


def test_a_host_that_has_a_page_for_any_address_gets_no_dead_link_moved_to_it(here, web):
    new = web.site({"*": page("Portal")})
    old = web.site({f"/{name}": redirect(f"{new}/{name}") for name in "ab"})
    assert [found[0]["fix"] for found in here.run([f"{old}/{name}" for name in "abc"]).found] == [
        "exact",
        "exact",
        "unknown",
    ]


def test_a_fix_stops_before_what_is_temporary_and_cannot_break_its_markup(here, web):
    site = web.site(
        {
            "/old/rain": redirect("/new/rain"),
            "/new/rain": redirect("/file?token=s3cret", 307),
            "/file": page(),
            "/odd": redirect("/odd_(1)'?a=1&b=2"),
            "/odd_(1)'": page(),
            "/docs/gone": redirect("/docs/"),
            "/docs/": page("Docs"),
        }
    )
    ran = here.run(
        [
            f"{site}/old/rain",
            {"notes": f"<a href='{site}/odd#x'>it</a>"},
            f"{site}/docs/gone",
            {"doi": f"{site}/old/rain"},
        ]
    )
    assert [(suggested(each), each["fix"]) for found in ran.found for each in found] == [
        (f"{site}/new/rain", "exact"),
        (f"<a href='{site}/odd_%281%29%27?a=1&amp;b=2#x'>it</a>", "exact"),
        (f"{site}/docs/", "guess"),
    ]
    assert "s3cret" not in ran.out + ran.err


def test_an_archived_copy_is_a_guess_and_is_asked_for_only_if_that_is_turned_on(here, web):
    copy = {"available": True, "status": "200", "url": "http://archive.test/web/2020/rain"}
    archive = web.site(
        {"/available": Page(json.dumps({"archived_snapshots": {"closest": copy}}), headers=JSON)}
    )
    records = [f"{web.site()}/rain"]
    assert here.run(records).found[0][0]["fix"] == "unknown"
    here.configure(archive=f"{archive}/available")
    for _ in range(2):
        ((found,),) = here.run(records).found
        assert (found["fix"], suggested(found)) == ("guess", copy["url"]) and len(archive.paths) == 2


def test_the_record_is_compared_with_its_data(here, web):
    site = web.site(
        {
            "/rain.csv": TABLE,
            "/report": data(b"%PDF-1.7" + b"x" * 200_000, "application/octet-stream"),
            "/none": data(""),
        }
    )
    fields = [{"name": name} for name in ("Station", "rainfall_mm", "depth")]
    resources = [
        {"url": f"{site}/rain.csv", "format": "csv", "size": len(TABLE.body), "mimetype": "text/csv"},
        {"url": f"{site}/report", "format": "CSV", "mimetype": "text/csv"},
        {"downloadURL": f"{site}/report", "mediaType": "application/pdf", "byteSize": 1200},
        {"url": f"{site}/report", "format": "PDF", "size": "195 KB"},
        {"path": f"{site}/rain.csv", "schema": {"fields": fields}},
        {"url": f"{site}/none", "format": "CSV"},
        {"accessURL": f"{site}/report", "format": "CSV"},
    ]
    ran = here.run([{"resources": [each]} for each in resources])
    said = [
        [(each["rule"], each["fix"] != "unknown" and suggested(each)) for each in found]
        for found in ran.found
    ]
    assert said == [
        [],
        [("wrong_format", "PDF"), ("wrong_format", "application/pdf")],
        [("wrong_size", 200_008)],
        [],
        [("wrong_columns", "rain_mm"), ("wrong_columns", False), ("wrong_columns", False)],
        [("wrong_content", False)],
        [],
    ]


def test_two_dead_links_in_one_text_have_their_own_places_and_decisions(here, web):
    site = web.site({"/b": page()})
    records, baseline = [{"notes": f"See {site}/a and\n{site}/b."}], ("--baseline", "known.json")
    here.run(records, *baseline, "--update-baseline")
    del site.pages["/b"]
    ((found,),) = here.run(records, *baseline, "--fresh").found
    assert records[0]["notes"][slice(*found["span"])] == f"{site}/b"


def test_robots_txt_is_obeyed_except_on_ones_own_hosts(here, web):
    site = web.site({"/robots.txt": data("User-agent: reviewfleet\nDisallow: /private\n", "text/plain")})
    other = web.site({"/in": redirect(f"{site}/private/b")})
    ran = here.run(records := [f"{site}/private/a", f"{other}/in"])
    assert site.paths == ["/robots.txt"] and "2 closed by robots.txt" in ran.said and ran.found == [[], []]
    here.configure(own_hosts=[site.address])
    assert list(map(told_of, here.run(records).found)) == ["dead", "dead"]


def test_a_host_gets_the_pause_that_it_asks_for_but_cannot_hold_up_the_run(here, web):
    replies = iter([Page(status=429, headers={"Retry-After": "1"})])
    brief = web.site({"/a": lambda request: next(replies, MISSING)})
    long = web.site({"/robots.txt": MISSING, "*": Page(status=429, headers={"Retry-After": "3600"})})
    slow = web.site({"/robots.txt": data("User-agent: *\nCrawl-delay: 3600\n", "text/plain"), "*": page()})
    records = [f"{brief}/a", *(f"{site}/{number}" for number in range(40) for site in (long, slow))]
    here.configure(per_second=20)
    ran = here.run(records)
    assert told_of(ran.found[0]) == "dead" and brief.requests[2].at - brief.requests[1].at >= 1
    assert len(long.paths) <= 4 and len(slow.paths) <= 2 and "on hosts that asked us to wait" in ran.said
    asked = len(long.paths)
    assert not any(here.run(records).found[1:]) and len(long.paths) == asked


@pytest.mark.parametrize("how", ["all", "pages", "hangs"])
def test_a_host_that_is_down_gets_a_few_requests_and_its_links_are_one_cause(here, web, how):
    down = web.site(
        {"*": HANG if how == "hangs" else Page(status=502)}
        | ({} if how == "all" else {"/robots.txt": MISSING})
    )
    here.configure(timeout=0.5, per_second=8)
    ran = here.run([*(f"{down}/{number}" for number in range(200)), f"{web.site()}/gone"])
    assert list(map(told_of, ran.found)) == ["failing"] * 200 + ["dead"] and len(down.paths) <= 12
    assert (
        sum(found[0]["detected_issue"].startswith(f"The host {down} is failing") for found in ran.found) > 190
    )


def test_links_that_always_fail_do_not_take_their_hosts_others_with_them(here, web):
    site = web.site(
        {"/robots.txt": MISSING, "*": lambda request: Page(status=500) if "bad" in request.path else page()}
    )
    ran = here.run([f"{site}/{kind}{number}" for kind in ("good", "bad") for number in range(8)])
    assert list(map(told_of, ran.found)) == ["nothing"] * 8 + ["failing"] * 8


@pytest.mark.parametrize("what", ["dns", "no such names", "proxy"])
def test_our_own_outage_is_one_error_and_is_not_remembered(here, web, what):
    site = web.site({"*": page()})
    records = [f"http://host{number % 6}.test:{site.port}/{number}" for number in range(60)]
    here.names({"*": {"dns": socket.EAI_AGAIN, "proxy": site.address}.get(what, socket.EAI_NONAME)})
    ran = here.run(
        records, env={"http_proxy": f"http://me:secret@127.0.0.1:{free_port()}"} if what == "proxy" else {}
    )
    assert ran.code == 3 and not any(ran.found) and "secret" not in ran.err
    assert ran.said.count("Error") == 1 and "so 60 links could not be checked" in ran.said
    here.names({"*": site.address})
    assert "60 alive" in here.run(records).said


def test_names_that_are_gone_are_failing_while_other_hosts_answer(here, web):
    site = web.site({"*": page(delay=0.3)})
    here.names({"alive.test": site.address})
    ran = here.run(
        [f"http://alive.test:{site.port}/", *(f"http://gone{number}.test/" for number in range(5))]
    )
    assert list(map(told_of, ran.found)) == ["nothing"] + ["failing"] * 5 and ran.code == 0


def test_private_addresses_are_refused_as_written_after_dns_and_after_a_redirect(here, web):
    inner = web.site({"*": page("Secrets")})
    outer = web.site({"/in": redirect(f"{inner}/admin"), "/file": redirect("file:///etc/hostname")})
    here.names({"innocent.test": inner.address})
    here.configure(allow=[f"{outer.address}/32"])
    number = int.from_bytes(socket.inet_aton(inner.address))
    hosts = (
        inner.address,
        "innocent.test",
        number,
        f"[::ffff:{inner.address}]",
        f"me:secret@{outer.address}",
    )
    ran = here.run([*(f"http://{host}:{inner.port}/" for host in hosts), f"{outer}/in", f"{outer}/file"])
    assert not inner.requests and not any(ran.found) and "secret" not in ran.err
    assert "7 unknown" in ran.said and "1 not http or https" in ran.said and "1 with a login" in ran.said
    here.rig.configure()
    asked = len(outer.requests)
    assert "1 on private networks" in here.run([f"{outer}/in"]).said and len(outer.requests) == asked


def test_the_proxy_is_used_and_is_no_way_round_the_guard(here, web):
    proxy, direct, inner = web.site({"*": page()}), web.site({"*": page()}), web.site()
    here.names({"innocent.test": inner.address})
    here.configure(allow=[f"{direct.address}/32"])
    records = [
        "http://public.test/a",
        "http://innocent.test/a",
        f"{inner}/a",
        "http://intranet/a",
        f"{direct}/a",
    ]
    ran = here.run(records, env={"http_proxy": str(proxy), "no_proxy": direct.address})
    assert proxy.paths == ["http://public.test/robots.txt", "http://public.test/a"] and "/a" in direct.paths
    assert "2 alive, 3 unknown" in ran.said


def test_an_endless_slow_or_inflating_answer_costs_only_its_own_link(here, web):
    pages = {
        "/endless": Page("a,b\n" * 4000, drips=0),
        "/slow": Page("a", drips=0.1),
        "/bomb": bomb(),
        "/hang": HANG,
    }
    site = web.site(
        pages | {"*": lambda request: redirect(f"{request.path}x", 302) if "/on" in request.path else MISSING}
    )
    here.configure(timeout=1)
    ran = here.run([f"{site}{path}" for path in (*pages, "/on", "/gone")])
    assert list(map(told_of, ran.found)) == ["nothing"] * 3 + ["failing", "failing", "dead"]
    assert sum(path.startswith("/on") for path in site.paths) == 11


@pytest.mark.plain_processes  # The authorities are read when aiohttp is imported.
def test_a_certificate_is_verified(here, web, tmp_path):
    files = ("-keyout", tmp_path / "key.pem", "-out", tmp_path / "cert.pem")
    subject = ("-subj", "/CN=right.test", "-addext", "subjectAltName=DNS:right.test")
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *subject, *files],
        check=True,
        capture_output=True,
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    site = web.site({"/a": page()}, ssl=context)
    here.names({"*": site.address})
    records = [f"https://{name}.test:{site.port}/a" for name in ("right", "wrong")]
    ran = here.run(records, env={"SSL_CERT_FILE": str(tmp_path / "cert.pem")})
    assert list(map(told_of, ran.found)) == ["nothing", "failing"] and "1 alive" in ran.said
    assert "certificate is not valid" in ran.found[1][0]["detected_issue"]


def test_an_interrupted_run_goes_on_where_it_was(here, web):
    site = web.site({"/robots.txt": MISSING, "*": lambda request: page() if len(site.paths) <= 21 else HANG})
    records = [f"{site}/{number}" for number in range(40)]
    here.configure(timeout=60)
    first = here.rig.start("check", here.write(records), "--links")
    until(lambda: len(site.paths) >= 40)
    first.send_signal(signal.SIGINT)
    assert here.rig.finish(first).code == 130
    web.requests.clear()
    assert "40 alive" in here.run(records).said and len(site.paths) == 20


def test_house_rules_keep_fields_from_being_asked(here, web):
    site = web.site()
    here.configure({"rules": {"links": {"except": ["mirror"]}}})
    assert (
        len(here.run([{"url": f"{site}/a", "mirror": f"{site}/b"}]).found[0]) == 1 and "/b" not in site.paths
    )
