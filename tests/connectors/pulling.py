"""A pull from a scripted portal, into the current folder."""

from contextlib import closing
from pathlib import Path

from portals import Oai
from reviewfleet.connectors import connect
from reviewfleet.connectors.connector import Selection
from reviewfleet.connectors.pull import pull


def output_of(portal):
    return Path("out.xml" if isinstance(portal, Oai) else "out.jsonl")


def run(portal, output=None, update=False, keep_short=False, **selection):
    connector = connect(portal.address, Selection(**selection))
    with closing(connector.session):
        return pull(
            connector, output or output_of(portal), lambda *_: None, update=update, keep_short=keep_short
        )
