"""A scripted web on loopback, in which each 127.0.x.y is a host. Nothing here leaves the machine."""

import asyncio
import gzip
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

LINKS = {"allow": ["127.0.0.0/8"], "per_second": 500, "timeout": 2}
HTML, XML, JSON = ({"Content-Type": each} for each in ("text/html", "text/xml", "application/json"))
# A plug-in. Names that it doesn't know are not looked up at all.
DNS = """
import json, pathlib, socket, reviewfleet
real = socket.getaddrinfo

def scripted(host, *given, **options):
    if not host or host == "localhost" or not host.strip("0123456789.:"):
        return real(host, *given, **options)
    known = json.loads(pathlib.Path(__file__).with_suffix(".json").read_text())
    answer = known.get(host, known.get("*", socket.EAI_NONAME))
    if isinstance(answer, int):
        raise socket.gaierror(answer, "scripted")
    return real(answer, *given, **options)

socket.getaddrinfo = scripted

@reviewfleet.rule
def makes_this_a_plug_in(record, catalogue):
    yield from ()
"""


@dataclass
class Page:
    body: bytes | str = ""
    status: int = 200
    headers: dict = field(default_factory=lambda: HTML)
    delay: float = 0
    drips: float | None = None  # The body is sent again and again for ever, this many seconds apart.


class Request(NamedTuple):
    at: float
    host: str
    method: str
    path: str
    headers: dict


def page(title="Rainfall", text="Monthly readings from the gauges in the valley.", **more):
    return Page(
        f"<!doctype html><html><title>{title}</title><body><h1>{title}</h1><p>{text}</p></html>", **more
    )


def redirect(location, status=301, **headers):
    return Page(status=status, headers={"Location": location, **headers})


def data(body, media_type="text/csv", **headers):
    return Page(body, headers={"Content-Type": media_type, **headers})


MISSING, HANG = page("Not Found", status=404), Page(delay=3600)
TABLE = data("station,year,rain_mm\nAber,2020,812\nBrae,2020,1104\n")


class Site:
    """`pages` has a Page, or a function of the request, by path with or without its query. "*" is any other."""

    def __init__(self, web, address, port, pages):
        self.address, self.port, self.pages, self._web = address, port, pages, web

    def __str__(self):
        return f"http://{self.address}:{self.port}"

    @property
    def requests(self):
        return [each for each in self._web.requests if each.host == self.address]

    @property
    def paths(self):
        return [each.path for each in self.requests]

    def answer(self, request):
        keys = (request.path, request.path.partition("?")[0], "*")
        found = next((self.pages[key] for key in keys if key in self.pages), MISSING)
        return found(request) if callable(found) else found


class ScriptedWeb:
    def __init__(self):
        self.requests = []
        self._numbers = count(2)
        self._servers = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def site(self, pages=None, **options):
        number = next(self._numbers)
        site = Site(self, f"127.0.{number // 250}.{number % 250 + (number >= 250)}", 0, pages or {})
        starting = asyncio.start_server(lambda *ends: self._serve(site, *ends), site.address, 0, **options)
        self._servers.append(server := asyncio.run_coroutine_threadsafe(starting, self._loop).result())
        site.port = server.sockets[0].getsockname()[1]
        return site

    def closed(self):
        """A host that refuses connections."""
        site, server = self.site(), self._servers.pop()

        async def close():
            server.close()

        asyncio.run_coroutine_threadsafe(close(), self._loop).result()
        return site

    def __enter__(self):
        return self

    def __exit__(self, *_):
        async def stop():
            for server in self._servers:
                server.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _serve(self, site, reader, writer):
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
                headers = {
                    name.lower(): value.strip() for name, _, value in (each.partition(":") for each in lines)
                }
                self.requests.append(
                    request := Request(time.monotonic(), site.address, *first.split()[:2], headers)
                )
                await _send(site.answer(request), request, writer)
        writer.close()


async def _send(reply, request, writer):
    if reply.delay:
        await asyncio.sleep(reply.delay)
    body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    headers = reply.headers | ({"Content-Length": len(body)} if reply.drips is None else {})
    head = f"HTTP/1.1 {reply.status} X\r\n" + "".join(
        f"{name}: {value}\r\n" for name, value in headers.items()
    )
    writer.write(f"{head}\r\n".encode() + body * (request.method != "HEAD"))
    await writer.drain()
    while reply.drips is not None:
        await asyncio.sleep(reply.drips)
        writer.write(body)
        await writer.drain()


def busiest_second(requests):
    """The most requests that came within any one second."""
    times, first, most = sorted(each.at for each in requests), 0, 0
    for last, at in enumerate(times):
        while at - times[first] >= 1:
            first += 1
        most = max(most, last - first + 1)
    return most


def _ogc(code):
    exception = f'<ServiceException code="{code}">No.</ServiceException>'
    return Page(
        f'<?xml version="1.0"?><ServiceExceptionReport>{exception}</ServiceExceptionReport>', headers=XML
    )


def _wms(request):
    if "getcapabilities" in request.path.lower():
        return Page('<WMS_Capabilities version="1.3.0"/>', headers=XML)
    return _ogc("LayerNotDefined" if "GetMap" in request.path else "MissingParameterValue")


def _arcgis(code, message):
    return Page(json.dumps({"error": {"code": code, "message": message, "details": []}}), headers=JSON)


def ordinary_cases(web):
    """By name: a resource, and what a curator should be told of it. Each has a host of its own."""
    new = web.site({"/": page("Home"), "/data/rain": page(), "/about": page("About us")})
    essay = "A server answers 404 when it has no such page. " * 40
    cases = {
        "a page": ("/rain", {"/rain": page()}, "alive"),
        "a CSV file": ("/rain.csv", {"/rain.csv": TABLE}, "alive"),
        "404": ("/rain", {}, "dead"),
        "410": ("/rain", {"/rain": Page(status=410)}, "dead"),
        "a 'not found' page with 200": (
            "/rain",
            {"*": page("Page not found | Valley Council", essay)},
            "dead",
        ),
        "a bare apology with 200": (
            "/rain",
            {"*": page("Valley", "Sorry, this dataset does not exist.")},
            "dead",
        ),
        "a redirect to the home page": ("/data/rain", {"/": page("Home"), "*": redirect("/", 302)}, "dead"),
        "a redirect to a page for errors": (
            "/rain",
            {"/404.html": page("Oh"), "*": redirect("/404.html", 302)},
            "dead",
        ),
        "a site that sends all to another": ("/data/rain", {"*": redirect(f"{new}/about")}, "dead"),
        "an ArcGIS error": (
            "/rest/services/Rain/MapServer?f=json",
            {"*": _arcgis(400, "Invalid URL")},
            "dead",
        ),
        "an OGC exception": ("/wms?service=WMS&request=GetMap&layers=gone", {"/wms": _wms}, "dead"),
        "a web page for a CSV file": ("/rain.csv", {"/rain.csv": page("Search the portal")}, "dead"),
        "a redirect to a 404": ("/rain", {"/rain": redirect("/lost")}, "dead"),
        "a server that refuses HEAD": (
            "/rain",
            {"/rain": lambda request: Page(status=405) if request.method == "HEAD" else page()},
            "alive",
        ),
        "a live WMS at its bare address": ("/geoserver/wms", {"/geoserver/wms": _wms}, "alive"),
        "a page that says 404": ("/bus", {"/bus": page("Route 404", "Stops on route 404.")}, "alive"),
        "an article about 404": ("/http/404", {"/http/404": page("404 Not Found - Guide", essay)}, "alive"),
        "a temporary redirect": ("/rain", {"/rain": redirect(f"{new}/data/rain", 302)}, "alive"),
        "a DOI": ("/10.1234/rain", {"/10.1234/rain": redirect(f"{new}/data/rain")}, "alive"),
        "a DOI of a whole site": ("/10.1234/site", {"/10.1234/site": redirect(f"{new}/", 302)}, "alive"),
        "a signed address": ("/rain", {"/rain": redirect(f"{new}/data/rain?X-Amz-Signature=1f")}, "alive"),
        "a permanent redirect": ("/data/rain", {"/data/rain": redirect(f"{new}/data/rain")}, "moved"),
        "403": ("/rain", {"/rain": page("Forbidden", status=403)}, "unknown"),
        "a challenge": (
            "/rain",
            {"/rain": Page(status=503, headers={"cf-mitigated": "challenge"})},
            "unknown",
        ),
        "429": ("/rain", {"/rain": Page(status=429, headers={"Retry-After": "0"})}, "unknown"),
        "a login": ("/rain", {"/rain": redirect("/login?next=/rain"), "/login": page("Welcome")}, "unknown"),
        "an ArcGIS token": (
            "/rest/services/Rain/MapServer?f=json",
            {"*": _arcgis(499, "Token Required")},
            "unknown",
        ),
        "500": ("/rain", {"/rain": Page(status=500)}, "failing"),
        "a timeout": ("/rain", {"/rain": HANG}, "failing"),
        "a redirect loop": ("/a", {"/a": redirect("/b", 302), "/b": redirect("/a", 302)}, "failing"),
    }
    return {
        name: (
            {"url": f"{web.site(pages)}{path}"} | ({"format": "CSV"} if path.endswith(".csv") else {}),
            verdict,
        )
        for name, (path, pages, verdict) in cases.items()
    }


def told_of(findings):
    """What the findings about one link tell a curator. Alive and unknown links have none."""
    for each in findings:
        if each["rule"] in ("dead_link", "wrong_content"):
            return "dead" if each["confidence"] == "sure" else "failing"
    return "moved" if any(each["rule"] == "moved_link" for each in findings) else "nothing"


def bomb():
    """A gigabyte that travels as a megabyte."""
    return data(gzip.compress(b"0," * 2**23) * 64, **{"Content-Encoding": "gzip"})
