"""The formats of data files and services."""

from dataclasses import dataclass
from functools import cache

from reviewfleet.records.vocabularies.terms import EU, Term, Vocabulary, in_each_case

_IANA = "https://www.iana.org/assignments/media-types/"
_OFFICE, _OASIS = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"


@dataclass(frozen=True, eq=False)
class FileFormat(Term):
    is_open: bool  # No company owns its definition.
    is_data: bool  # A program can read its values, as it can't those of a page or a picture.
    is_service: bool

    @property
    def media_type(self) -> str:
        return self.forms.get("media", ("",))[0]


def _format(names: str, media: str, traits: str, aliases: str = "", eu: str = "") -> FileFormat:
    own = names.split("|")
    forms = in_each_case(*own) | {"eu": (f"{EU}file-type/{eu or own[0].upper()}",)}
    if media:
        forms |= {"media": tuple(media.split("|")), "iana": tuple(_IANA + each for each in media.split("|"))}
    return FileFormat(
        own[0],
        forms,
        "open" in traits,
        "data" in traits,
        "service" in traits,
        aliases=tuple(filter(None, aliases.split("|"))),
    )


@cache
def file_formats() -> Vocabulary[FileFormat]:
    return Vocabulary(
        [
            _format(
                "CSV",
                "text/csv",
                "open data",
                "comma separated values|application/csv|text/comma-separated-values|text/x-csv",
            ),
            _format("TSV", "text/tab-separated-values", "open data", "tab separated values|text/tsv"),
            _format("JSON", "application/json", "open data", "text/json"),
            _format("JSON-LD|JSONLD", "application/ld+json", "open data", "application/json+ld", "JSON_LD"),
            _format(
                "GeoJSON", "application/geo+json|application/vnd.geo+json", "open data", "application/geojson"
            ),
            _format("XML", "application/xml|text/xml", "open data"),
            _format("RDF|RDF/XML", "application/rdf+xml", "open data", eu="RDF_XML"),
            _format("Turtle|TTL", "text/turtle", "open data", "application/x-turtle", "RDF_TURTLE"),
            _format("N3", "text/n3", "open data"),
            _format("N-Triples|NT", "application/n-triples", "open data", eu="RDF_N_TRIPLES"),
            _format("KML", "application/vnd.google-earth.kml+xml", "open data", "application/kml"),
            _format("KMZ", "application/vnd.google-earth.kmz", "open data", "application/kmz"),
            _format("GML", "application/gml+xml", "open data"),
            _format("GPX", "application/gpx+xml", "open data"),
            _format("GPKG|GeoPackage", "application/geopackage+sqlite3", "open data"),
            _format(
                "SHP|Shapefile|Esri Shapefile|ESRI Shapefile",
                "application/vnd.shp|application/x-shapefile",
                "data",
            ),
            _format("GDB|File Geodatabase|Geodatabase", "", "data"),
            _format("XLSX", f"{_OFFICE}.spreadsheetml.sheet", "data", "xslx|application/xlsx"),
            _format("XLS", "application/vnd.ms-excel", "data", "application/xls"),
            _format("ODS", f"{_OASIS}.spreadsheet", "open data"),
            _format("Parquet", "application/vnd.apache.parquet|application/x-parquet", "open data"),
            _format("NetCDF|netCDF|NC", "application/x-netcdf|application/netcdf", "open data"),
            _format("HDF5|H5", "application/x-hdf5", "open data", eu="HDF"),
            _format("Zarr", "", "open data"),
            _format("SQLite", "application/vnd.sqlite3|application/x-sqlite3", "open data"),
            _format("GTFS", "", "open data"),
            _format("GeoTIFF", "", "open data"),
            _format("SPSS|SAV", "", "data", eu="SPSS"),
            _format("Stata|DTA", "", "data"),
            _format("RSS", "application/rss+xml", "open data"),
            _format("Atom", "application/atom+xml", "open data"),
            _format("TXT|Text", "text/plain", "open", "text/txt"),
            _format("HTML|HTM", "text/html", "open", "application/html"),
            _format("PDF", "application/pdf", "open", "text/pdf"),
            _format("ODT", f"{_OASIS}.text", "open"),
            _format("DOCX", f"{_OFFICE}.wordprocessingml.document", "", "application/docx"),
            _format("DOC", "application/msword", ""),
            _format("ZIP", "application/zip|application/x-zip-compressed", "open"),
            _format("GZIP|GZ", "application/gzip|application/x-gzip", "open"),
            _format("PNG", "image/png", "open"),
            _format("JPEG|JPG", "image/jpeg", "open", "image/jpg"),
            _format("TIFF|TIF", "image/tiff", "open", "image/tif"),
            _format("WMS|OGC:WMS|OGC WMS", "", "open service", eu="WMS_SRVC"),
            _format("WMTS|OGC:WMTS|OGC WMTS", "", "open service", eu="WMTS_SRVC"),
            _format("WFS|OGC:WFS|OGC WFS", "", "open data service", eu="WFS_SRVC"),
            _format("SPARQL", "", "open data service", eu="SPARQLQ"),
            _format(
                "Esri REST|ArcGIS GeoServices REST API|ArcGIS GeoService|ArcGIS REST|GeoService",
                "",
                "data service",
                eu="REST",
            ),
            _format("API", "", "data service", eu="REST"),
        ]
    )


def format_of(text: str) -> FileFormat | None:
    """By a name, an ending, an IRI, or a media type with any parameters."""
    name, _, parameters = text.partition(";")
    return file_formats().term("GeoTIFF" if "geotiff" in parameters.lower() else name.strip())
