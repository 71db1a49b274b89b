"""What each role is asked, and what its answer does to the findings so far. A role is a class, listed here."""

from reviewfleet.agents.roles.annotate import Annotate
from reviewfleet.agents.roles.converse import Converse
from reviewfleet.agents.roles.detect import Detect
from reviewfleet.agents.roles.fill import Fill
from reviewfleet.agents.roles.filter import Filter
from reviewfleet.agents.roles.role import Role

ROLES: dict[str | None, type[Role]] = {
    "detect": Detect,
    "filter": Filter,
    "annotate": Annotate,
    "fill": Fill,
    None: Converse,
}
