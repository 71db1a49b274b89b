"""What an answer means. These are pure functions of the evidence."""

import re
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from reviewfleet.links.addresses import (
    host_of,
    is_home,
    is_login,
    is_persistent,
    is_same_site,
    is_temporary,
    keeps_its_name,
)
from reviewfleet.links.answer import Answer, Chain, Reply, Trouble

WEEK = 7 * 86_400 - 3_600  # A weekly run starts a little early or late.
PERMANENT = (301, 308)
_NAMES_THE_ERROR = re.compile(r"(?<!\d)404(?!\d)|not[_-]?found", re.I)
_ERROR_PAGE = re.compile(
    r"/(?:errors?[/_-]?)?(?:404|(?:page[_-]?)?not[_-]?found(?:[_-]?error)?)(?:\.\w+|/)?$", re.I
)
_WANTS_LOGIN = re.compile(r"authori[sz]|authenticat|denied|forbidden|token|log ?in|api.?key", re.I)
_IS_MISSING = re.compile(r"not found|not exist|invalid url|could not find|unknown (?!error)", re.I)
_IS_BROKEN = re.compile(r"connect|time ?d? ?out|database|unavailable|internal|out of memory|overload", re.I)
_ALIAS = re.compile(r"latest|current|newest|today", re.I)


class State(StrEnum):
    ALIVE = "alive"
    MOVED = "moved"
    DEAD = "dead"
    FAILING = "failing"
    UNKNOWN = "unknown"


class Verdict(NamedTuple):
    state: State
    why: str = ""  # It follows "The link is dead:", or a count of unknown links.
    target: str = ""  # Where it has moved.
    is_guess: bool = False


LOGIN, COOKIES = "behind a login or closed to robots", "in need of cookies"
SLOW_DOWN = "on hosts that asked us to wait"
_UNKNOWN = {
    Trouble.NOT_HTTP: "not http or https",
    Trouble.PASSWORD: "with a login in the address",
    Trouble.TOO_LONG: "too long to ask",
    Trouble.PRIVATE: "on private networks, which `links.allow` can open",
    Trouble.ROBOTS: "closed by robots.txt",
    Trouble.PAUSED: SLOW_DOWN,
    Trouble.HELD: "on hosts whose breaker an operator holds open",
    Trouble.OUR_NETWORK: "left when our own network was down",
    Trouble.NO_ROUTE: "on hosts that there is no route to from here",
    Trouble.PROXY_REFUSED: "refused by the proxy",
    Trouble.UNKNOWN_AUTHORITY: "with a certificate from an authority that is not known here",
    Trouble.UNREADABLE: "with an answer that can't be read",
}
_BY_WORDS = {
    "for_sale": Verdict(State.DEAD, "its domain is for sale"),
    "maintenance": Verdict(State.FAILING, "its site is down for maintenance"),
    "pending": Verdict(State.UNKNOWN, "whose file is still being made"),
}


def judge(answer: Answer) -> Verdict:
    verdict = _of_service(answer) or _of_reply(answer.last)
    if answer.last.location:
        has_cookies = any(each.sets_cookie for each in answer.chain)
        verdict = (
            Verdict(State.UNKNOWN, COOKIES)
            if has_cookies
            else Verdict(State.FAILING, "its redirects never end")
        )
    if verdict.state == State.DEAD and not answer.was_asked:  # Those were words about another address.
        verdict = Verdict(State.FAILING, f"its host answers {answer.last.status}")
    if verdict.state == State.FAILING and has_failed_for_a_week(answer):
        return Verdict(State.DEAD, "it has failed at every try for a week")
    return (_of_redirects(answer) or verdict) if verdict.state == State.ALIVE else verdict


def has_failed_for_a_week(answer: Answer) -> bool:
    """Other links' errors, or a robots.txt that is merely broken, prove nothing about one that was not asked."""
    last = answer.last
    is_host_down = last.address.endswith("/robots.txt") and last.status in (0, 502, 503, 504)
    is_proven = (
        answer.was_asked or is_host_down or last.trouble == Trouble.NO_SUCH_HOST
    ) and last.trouble != Trouble.BREAKER
    return is_proven and answer.at - (answer.failing_since or answer.at) >= WEEK


def _of_reply(reply: Reply) -> Verdict:
    status, content = reply.status, reply.content
    if reply.trouble:
        return (
            Verdict(State.UNKNOWN, _UNKNOWN[reply.trouble])
            if reply.trouble in _UNKNOWN
            else Verdict(State.FAILING, reply.detail)
        )
    if content.says == "challenge" and status not in (404, 410):
        return Verdict(State.UNKNOWN, "behind a challenge")
    if status in (404, 410):
        return Verdict(State.DEAD, f"its host answers {status}")
    if status == 429:
        return Verdict(State.UNKNOWN, SLOW_DOWN)
    if status in (401, 403, 451) or (status == 200 and content.says == "login"):
        return Verdict(State.UNKNOWN, LOGIN)
    if content.says in ("arcgis", "ogc") and content.kind != "html":
        return _of_service_error(reply)
    if 500 <= status < 600 or status == 408:
        return Verdict(State.FAILING, f"its host answers {status}")
    if not 200 <= status < 300:
        return Verdict(State.UNKNOWN, "with a status that says nothing of the link")
    if content.says in _BY_WORDS:
        return _BY_WORDS[content.says]
    # A long page that is named for the error is about it.
    if content.says == "gone" and (
        content.is_brief or not _NAMES_THE_ERROR.search(urlsplit(reply.address).path)
    ):
        return Verdict(State.DEAD, "the page says that it is not found")
    return Verdict(State.ALIVE)


def _of_service_error(reply: Reply) -> Verdict:
    code, words = reply.content.code, reply.content.words
    if code in ("401", "403", "498", "499") or _WANTS_LOGIN.search(words):
        return Verdict(State.UNKNOWN, LOGIN)
    if code == "429":
        return Verdict(State.UNKNOWN, SLOW_DOWN)
    if (code.startswith("5") or reply.status >= 500 or _IS_BROKEN.search(words)) and not _IS_MISSING.search(
        words
    ):
        return Verdict(State.FAILING, "the service answers with an error of its own")
    return Verdict(State.DEAD, "the service answers with an error")


def _of_service(answer: Answer) -> Verdict | None:
    """A live service complains of its bare address too, so what it says in its own protocol decides."""
    if not answer.service:
        return None
    own, verdict = answer.service[-1], _of_reply(answer.service[-1])
    if own.content.code == "MissingParameterValue":  # It is there, and wants something that we can't know.
        return Verdict(State.UNKNOWN, "of services that need more parameters")
    if own.content.says == "capabilities" or answer.last.content.says == "arcgis":
        return verdict
    return (
        verdict
        if verdict.state in (State.UNKNOWN, State.FAILING) and answer.last.content.says == "ogc"
        else None
    )


def _of_redirects(answer: Answer) -> Verdict | None:
    """For a link that ends at a page which works."""
    start, end = answer.address, answer.last.address
    if len(answer.chain) == 1:
        return None
    if not is_login(start) and any(is_login(each.address) for each in answer.chain[1:]):
        return Verdict(State.UNKNOWN, LOGIN)
    if "cookie" in end.lower() and "cookie" not in start.lower():
        return Verdict(State.UNKNOWN, COOKIES)
    if _is_error_page(start, end):
        return Verdict(State.DEAD, "it redirects to a page for errors")
    last_own = next((each.address for each in answer.chain if not is_persistent(each.address)), end)
    is_routed = any(each.fragment for each in answer.chain)  # In the browser, as to /#/dataset/12.
    if is_home(end) and not is_routed and not is_home(last_own) and is_same_site(last_own, end):
        return Verdict(State.DEAD, "it redirects to the site's home page")
    if (
        answer.made_up
        and not is_routed
        and answer.made_up[-1].address.partition("?")[0] == end.partition("?")[0]
    ):
        if answer.chain[0].status not in PERMANENT and not is_same_site(
            start, end
        ):  # As a hotel's network does.
            return Verdict(State.UNKNOWN, "sent for now to another site's front page")
        return Verdict(State.DEAD, "it redirects to a page that the host sends any address to")
    return _move(answer)


def _is_error_page(start: str, end: str) -> bool:
    """Not a record that happens to be number 404."""
    path = urlsplit(end).path
    is_number = re.search(r"(?<!error)(?<!errors)(?<=.)/404/?$", path)
    return (
        bool(_ERROR_PAGE.search(path)) and not is_number and not _NAMES_THE_ERROR.search(urlsplit(start).path)
    )


def _move(answer: Answer) -> Verdict | None:
    old, new = answer.address, new_address(answer.chain)
    if not new or (_ALIAS.search(old) and not _ALIAS.search(new)):  # Today's edition is not what was meant.
        return None
    if keeps_its_name(old, new):
        return Verdict(State.MOVED, target=new)
    before, after = urlsplit(old), urlsplit(new)
    kept = set(re.findall(r"[^\W_]+", unquote_plus(f"{after.path} {after.query}")))
    values = " ".join(value for name, value in parse_qsl(before.query) if not name.startswith("utm_"))
    loses_values = not kept.issuperset(re.findall(r"[^\W_]+", values))
    if loses_values and before.path == after.path:
        return None
    # Each of these is a sign of a general page, that stands in for one which is gone.
    is_higher = before.path.rstrip("/").count("/") > after.path.rstrip("/").count("/")
    is_tested = bool(answer.made_up) and _of_reply(answer.made_up[-1]).state in (State.DEAD, State.ALIVE)
    is_guess = is_higher or loses_values or answer.shares_its_target or not is_tested
    return Verdict(State.MOVED, target=new, is_guess=is_guess)


def new_address(chain: Chain) -> str:
    """Where permanent redirects lead, as far as that is fit to stand in a record."""
    old = new = chain[0].address
    for reply in chain:
        if (
            reply.status not in PERMANENT
            or not reply.location
            or is_persistent(reply.address)
            or is_temporary(reply.location)
        ):
            break
        new = reply.location
    is_downgrade = old.startswith("https:") and new.startswith("http:")
    picks_a_language = is_home(old) and is_home(new) and host_of(old) == host_of(new)
    return "" if new == old or is_downgrade or picks_a_language else new


def needs_made_up(address: str, chain: Chain) -> bool:
    """Whether it may have ended at a page that every unknown address is sent to."""
    end = chain[-1].address
    if len(chain) == 1 or chain[-1].status != 200 or is_persistent(address) or is_home(address):
        return False
    if is_home(end):
        return not is_same_site(address, end)
    return bool(new := new_address(chain)) and not keeps_its_name(address, new)
