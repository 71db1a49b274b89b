"""With no login, Flower's pages are for this machine, and not for a web page that points its name at it."""

from dashboard import fetch, start_flower


def test_only_loopback_names_are_served(fleet):
    _, url = start_flower(fleet)
    for page in ("", "tasks", "breakers", "notices", "metrics"):
        assert fetch(url + page, login=None, Host="catalogue.example:5555")[0] == 403
    for host in ("localhost:5555", "127.0.0.1", "[::1]:5555"):
        assert fetch(url + "tasks", login=None, Host=host)[0] == 200
