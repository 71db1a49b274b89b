"""The Metadata Quality Assessment's indicators, points and ratings, and what is unconfirmed about them."""

from enum import StrEnum
from typing import NamedTuple


class Indicator(NamedTuple):
    name: str
    dimension: str
    points: int
    title: str
    needs_links: bool = False


INDICATORS = (
    Indicator("keywords", "findability", 30, "Keywords"),
    Indicator("theme", "findability", 30, "Theme"),
    Indicator("place", "findability", 20, "Place"),
    Indicator("period", "findability", 20, "Period"),
    Indicator("link_answers", "accessibility", 50, "The link answers", needs_links=True),
    Indicator("download", "accessibility", 20, "Download link"),
    Indicator("download_answers", "accessibility", 30, "The download answers", needs_links=True),
    Indicator("format", "interoperability", 20, "Format"),
    Indicator("media_type", "interoperability", 10, "Media type"),
    Indicator("listed_format", "interoperability", 10, "Both from vocabularies"),
    Indicator("open_format", "interoperability", 20, "Non-proprietary format"),
    Indicator("machine_readable", "interoperability", 20, "Machine-readable format"),
    Indicator("dcat_ap", "interoperability", 30, "Meets DCAT-AP"),
    Indicator("licence", "reusability", 20, "Licence"),
    Indicator("listed_licence", "reusability", 10, "Licence from a vocabulary"),
    Indicator("access_rights", "reusability", 10, "Access rights"),
    Indicator("listed_access_rights", "reusability", 5, "Access rights from a vocabulary"),
    Indicator("contact", "reusability", 20, "Contact"),
    Indicator("publisher", "reusability", 10, "Publisher"),
    Indicator("rights", "contextuality", 5, "Rights"),
    Indicator("size", "contextuality", 5, "Size"),
    Indicator("issued", "contextuality", 5, "Date of issue"),
    Indicator("modified", "contextuality", 5, "Date of change"),
)
DIMENSIONS = {
    name: [each for each in INDICATORS if each.dimension == name]
    for name in dict.fromkeys(each.dimension for each in INDICATORS)
}
FULL = sum(each.points for each in INDICATORS)
OF_LINKS = sum(each.points for each in INDICATORS if each.needs_links)
RATINGS = {"Bad": 0, "Sufficient": 121, "Good": 221, "Excellent": 351}  # Where each starts.

METHOD = "The method is that of data.europa.eu's Metadata Quality Assessment, but this is not the portal's own score."
UNCONFIRMED = (
    "The weights are those that the portal's software had in 2019. Whether they have changed since is unconfirmed.",
    "The best distribution counts in each dimension. That is the portal's rule for interoperability, and is "
    "unconfirmed for the others.",
    "The portal's lists of open and machine-readable formats and of licences are unconfirmed, so reviewfleet's "
    "own are used.",
)


class Status(StrEnum):
    EARNED = "earned"
    ASSUMED = "assumed"  # A link that gave no verdict keeps its points.
    LOST = "lost"
    NOT_KNOWN = "not_known"  # No field of the catalogue is known to hold the concept.
    NOT_MEASURED = "not_measured"  # The links were not tried.


SCORING = (Status.EARNED, Status.ASSUMED)


def rating_of(points: float) -> str:
    return next(name for name, start in reversed(RATINGS.items()) if round(points, 1) >= start)
