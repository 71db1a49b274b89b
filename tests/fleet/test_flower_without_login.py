"""With no login, Flower's pages are for this machine, and not for a web page that points its name at it."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

from dashboard import LOGIN, fetch, start_flower


def test_only_loopback_names_are_served(fleet):
    _, url = start_flower(fleet)
    for page in ("", "tasks", "breakers", "notices", "metrics"):
        assert fetch(url + page, login=None, Host="catalogue.example:5555")[0] == 403
    for host in ("localhost:5555", "127.0.0.1", "[::1]:5555"):
        assert fetch(url + "tasks", login=None, Host=host)[0] == 200


def test_with_a_login_any_name_is_served_and_no_other_site_may_frame_a_page(fleet):
    fleet.env["FLOWER_BASIC_AUTH"] = LOGIN
    _, url = start_flower(fleet)
    assert fetch(url + "tasks", Host="catalogue.example:5555")[0] == 200
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", "/tasks")
        assert connection.getresponse().headers["Content-Security-Policy"] == "frame-ancestors 'self'"
