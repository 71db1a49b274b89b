"""Answers that tempt a link checker to a wrong sure finding, a wrong exact fix, a crash or an endless wait."""

import json
import socket

import pytest

from web import JSON, MISSING, XML, Page, busiest_second, data, page, redirect, told_of

LONG = "Figures are published each year. " * 40
GENERAL = page("Statistics", LONG)
BROKEN = (
    '<ExceptionReport><Exception exceptionCode="NoApplicableCode">No database</Exception></ExceptionReport>'
)


def outcome(found):
    return " ".join(f"{each['confidence']} {each['rule']} {each['fix']}" for each in found)


def test_no_trap_gives_a_wrong_sure_finding_or_exact_fix(here, web):
    seller = web.site({"*": page("Rain.test is for sale", LONG)})
    guess, failing, dead = "sure moved_link guess", "possible dead_link unknown", "sure dead_link unknown"
    cases = [
        ("/a/b/report", {"/a/b/report": redirect("/topics"), "/topics": GENERAL}, guess),
        ("/show?id=1", {"/show": redirect("/browse"), "/browse": GENERAL}, guess),
        ("/view?id=42", {"/view?id=42": redirect("/view"), "/view": GENERAL}, ""),
        ("/latest.csv", {"/latest.csv": redirect("/2026.csv"), "/2026.csv": data("a,b\n1,2\n")}, ""),
        ("/paper", {"/paper": redirect("/action/cookieAbsent"), "/action/cookieAbsent": GENERAL}, ""),
        ("/", {"/": redirect(f"{seller}/buy")}, dead),
        ("/set/12", {"/set/12": redirect("/#/set/12", 302), "/": GENERAL}, ""),
        ("/set/ai", {"/set/ai": redirect("/ai", 302), "/ai": GENERAL}, ""),
        ("/wfs?request=GetFeature", {"/wfs": Page(BROKEN, headers=XML)}, failing),
        ("/a.csv", {"/a.csv": page("Scheduled maintenance")}, failing),
        ("/a.csv", {"/a.csv": Page('<html><script src="/_Incapsula_Resource?a"></script>')}, ""),
        ("/a.csv", {"/a.csv": Page('{"status": "Processing"}', headers=JSON)}, ""),
        ("/a.csv", {"/a.csv": page("Sign in", '<input type="password">')}, ""),
        ("/issues/4", {"/issues/4": page("File not found · Issue #4 · rain", LONG)}, ""),
        ("/rot", {"/rot": page("Page not found: link rot in public data", LONG)}, ""),
        ("/a.csv", {"/a.csv": page("Portal em manutenção")}, failing),
        (
            "/a",
            {"/a": redirect("/eu"), "/eu": page("Sorry", "This content is not available in your country.")},
            "",
        ),
        ("/wms", {"/wms": Page(BROKEN.replace("NoApplicableCode", "MissingParameterValue"), 400, XML)}, ""),
        ("/a", {"/a": page("Sivua ei löytynyt", LONG)}, dead),
        ("/cube.zarr", {}, failing),
        (
            "/a",
            {"*": Page(json.dumps({"error": {"code": 500, "message": "Not found."}}), 500, JSON)},
            failing,
        ),
        (
            "/a",
            {"/a": redirect("/Pages/PageNotFoundError.aspx", 302), "/Pages/PageNotFoundError.aspx": GENERAL},
            dead,
        ),
        ("/a", {"/a": Page('<html><meta http-equiv="refresh" content="0; url=/lost">')}, dead),
        ("/a", {"/a": Page('<html><meta http-equiv="refresh" content="5; url=/a">')}, ""),
        ("/a", {"/a": page(text="&#" + "1" * 5000 + ";")}, ""),
        ("/a", {"/a": Page("<html><title>+2AA- +AOk- +AOk-t+AOk-</title>")}, ""),
    ]
    stated = [
        {"url": f"{web.site(pages)}{path}", "format": "CSV" * path.endswith(".csv")}
        for path, pages, _ in cases
    ]
    ran = here.run([{"resources": [each]} for each in stated])
    assert dict(enumerate(map(outcome, ran.found))) == dict(enumerate(right for *_, right in cases))


def test_links_that_are_sent_to_one_page_get_it_only_as_a_guess(here, web):
    site = web.site(
        {
            "/a": redirect("/all"),
            "/b": redirect("/all"),
            "/c": redirect("/own"),
            "/all": GENERAL,
            "/own": page(),
        }
    )
    ran = here.run(
        [*(f"{site}/{name}" for name in "abc"), {"notes": f"It moved from {site}/c to {site}/own in May."}]
    )
    assert [[each["fix"] for each in found] for found in ran.found] == [["guess"], ["guess"], ["exact"], []]


def test_what_a_server_has_signed_is_neither_kept_nor_printed(here, web):
    site = web.site({"/a": redirect("/f?X-Amz-Signature=s3cret", 302), "/b": redirect("/(S(s3cret))/b", 302)})
    ran = here.run([f"{site}/a", f"{site}/b"])
    kept = b"".join(file.read_bytes() for file in here.rig.home.glob("links-1.*"))
    assert all(ran.found) and b"X-Amz" in kept and b"s3cret" not in kept and "s3cret" not in ran.out


def test_a_dead_proxy_is_ours_even_while_a_host_answers_without_it(here, web):
    own, other = web.site({"*": page()}), web.site({"*": page()})
    ran = here.run([f"{own}/a", f"{other}/a"], env={"http_proxy": str(web.closed()), "no_proxy": own.address})
    assert ran.code == 3 and not any(ran.found) and "the proxy can't be reached" in ran.said


def test_a_few_dead_hosts_alone_are_not_our_network(here, web):
    refusing = [f"{web.closed()}/a" for _ in range(3)]
    assert list(map(told_of, here.run(refusing).found)) == ["failing"] * 3
    here.run([f"{web.site()}/a"])  # The next run has this host to ask.
    assert (
        list(map(told_of, here.run([f"http://gone{number}.test/" for number in range(3)]).found))
        == ["failing"] * 3
    )


def resolver(web, target):
    return web.site({"/robots.txt": MISSING, "*": lambda request: redirect(f"{target}{request.path}", 302)})


def test_a_host_that_is_redirected_to_cannot_hold_up_the_run(here, web):
    target = web.site({"/robots.txt": MISSING, "*": Page(status=429, headers={"Retry-After": "1"})})
    here.configure(max_wait=1.5, per_second=8)
    doi = resolver(web, target)
    assert "12 on hosts that asked us to wait" in here.run([f"{doi}/10.1234/{n}" for n in range(12)]).said
    assert len(target.requests) <= 6


def test_a_host_that_is_redirected_to_is_probed_before_it_is_given_up(here, web):
    target = web.site(
        {"/robots.txt": MISSING, "*": lambda request: Page(status=500) if len(target.paths) <= 4 else page()}
    )
    here.configure(per_second=20)
    doi = resolver(web, target)
    assert sum(map(bool, here.run([f"{doi}/10.1234/{n}" for n in range(16)]).found)) == 3


def test_links_that_were_left_for_a_pause_are_asked_by_the_next_run(here, web):
    site = web.site({"/robots.txt": MISSING, "*": Page(status=503, headers={"Retry-After": "1"})})
    here.configure(max_wait=0.5, per_second=5)
    assert not any(here.run(records := [f"{site}/{n}" for n in range(5)]).found)
    here.configure()
    site.pages["*"] = page()
    assert "5 alive" in here.run(records).said


def test_a_host_whose_front_page_alone_works_is_given_up(here, web):
    site = web.site({"/robots.txt": MISSING, "/": page(), "*": Page(status=500)})
    here.configure(per_second=8)
    assert (
        "100 failing" in here.run([f"{site}/data/{n}" for n in range(100)]).said and len(site.requests) <= 20
    )


def test_a_final_dot_makes_no_other_host(here, web):
    site, proxy, inner = web.site({"*": page()}), web.site({"*": page()}), web.site()
    here.names({"data.test": site.address, "data.test.": site.address, "*": socket.EAI_NONAME})
    here.configure(per_second=8, allow=[site.address])
    records = [f"http://data.test{dot}:{site.port}/{n}" for dot in ("", ".") for n in range(6)]
    ran = here.run(
        [*records, f"http://{inner.address}./"],
        env={"http_proxy": str(proxy), "no_proxy": "data.test,data.test."},
    )
    assert busiest_second(site.requests) <= 10 and not proxy.requests and "12 alive, 1 unknown" in ran.said


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ({"allow": ["10.0.0.1/8"]}, "write 10.0.0.0/8"),
        ({"own_hosts": ["https://data.test/"]}, "write only names"),
        ({"contact": "Zoë"}, "only plain ASCII"),
        ({"archive": "wiki.test"}, "write true, false, or an address"),
    ],
)
def test_a_wrong_setting_is_told_with_the_right_form(here, setting, advice):
    here.configure(**setting)
    ran = here.run([{}])
    assert ran.code == 2 and advice in ran.said
