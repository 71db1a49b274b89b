"""A made-up study of each type that NADA has, with one typo in its title, its text, a list and a tag."""

from typing import Any

from portals.samples import TYPO

Json = dict[str, Any]

TEXT = f"It covers the whole {TYPO} of the city. Données révisées, 数据 & <b>marks</b>."
NAMED = [{"name": "Statistics Office"}, {"name": f"Bureau of {TYPO} studies"}]
COUNTRIES = [{"name": "Kenya"}, {"name": "Peru"}]
DOI = "10.5072/made-up"

# For each type: the path to the part that holds its idno, and the key of a text there that the samples leave out.
TYPES = {
    "survey": ("study_desc.title_statement", "translated_title"),
    "document": ("document_description.title_statement", "translated_title"),
    "table": ("table_description.title_statement", "translated_title"),
    "script": ("project_desc.title_statement", "translated_title"),
    "visualization": ("visualization_description.title_statement", "translated_title"),
    "timeseries": ("series_description", "methodology"),
    "video": ("video_description", "genre"),
    "image": ("image_description", "note"),
    "geospatial": ("description", "hierarchyLevelName"),
}

# Most surveys come into NADA as DDI files, whose import stores them otherwise.
CODEBOOK = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<codeBook xmlns="http://www.icpsr.umich.edu/DDI" version="1.2.2" ID="survey-imported">
  <stdyDscr>
    <citation>
      <titlStmt><titl>Resident {TYPO} survey</titl><IDNo>survey-imported</IDNo></titlStmt>
      <rspStmt><AuthEnty affiliation="Government">Bureau of {TYPO} studies</AuthEnty></rspStmt>
    </citation>
    <stdyInfo>
      <abstract>It covers the whole {TYPO} of the city.</abstract>
      <sumDscr>
        <collDate date="2019-01-01" event="start"/><collDate date="2020-01-01" event="end"/>
        <nation abbr="KEN">Kenya</nation>
      </sumDscr>
    </stdyInfo>
  </stdyDscr>
  <fileDscr ID="F1"><fileTxt><fileName>households</fileName></fileTxt></fileDscr>
  <dataDscr><var ID="V1" name="size" files="F1"><labl>Household size</labl></var></dataDscr>
</codeBook>
"""


def study(kind: str, idno: str) -> Json:
    title = f"Resident {TYPO} by district ({idno})"
    titled = {"title_statement": {"idno": idno, "title": title, "sub_title": "First round"}}
    published = {"date_published": "2021-05-01", "ref_country": COUNTRIES}
    features = [
        {
            "typeName": "districts",
            "definition": "One area each",
            "carrierOfCharacteristics": [{"memberName": "area", "definition": "Square kilometres"}],
        }
    ]
    sections: dict[str, Json] = {
        "survey": {
            "study_desc": titled
            | {
                "authoring_entity": NAMED,
                "study_info": {
                    "abstract": TEXT,
                    "nation": COUNTRIES,
                    "coll_dates": [{"start": "2019", "end": "2021"}],
                },
            },
            "data_files": [{"file_id": "F1", "file_name": "households"}],
            "variables": [{"file_id": "F1", "vid": "V1", "name": "size", "labl": "Household size"}],
        },
        "document": {
            "document_description": titled | published | {"abstract": TEXT, "geographic_units": NAMED}
        },
        "table": {"table_description": titled | published | {"description": TEXT, "publisher": NAMED}},
        "script": {
            "project_desc": titled
            | {"abstract": TEXT, "authoring_entity": NAMED, "geographic_units": COUNTRIES}
        },
        "visualization": {
            "visualization_description": titled | published | {"description": TEXT, "publisher": NAMED}
        },
        "timeseries": {
            "series_description": {
                "idno": idno,
                "name": title,
                "definition_long": TEXT,
                "concepts": NAMED,
                "geographic_units": COUNTRIES,
                "time_periods": [{"start": "2001", "end": "2003"}],
            }
        },
        "video": {
            "video_description": {
                "idno": idno,
                "title": title,
                "description": TEXT,
                "topics": NAMED,
                "country": COUNTRIES,
            }
        },
        "image": {
            "image_description": {
                "idno": idno,
                "dcmi": {"title": title, "description": TEXT, "date": "2020-01-01", "country": COUNTRIES},
                "album": NAMED,
            }
        },
        "geospatial": {
            "description": {
                "idno": idno,
                "dateStamp": "2020-01-01",
                "identificationInfo": {
                    "citation": {"title": title},
                    "abstract": TEXT,
                    "descriptiveKeywords": [{"keyword": each["name"]} for each in NAMED],
                },
                "feature_catalogue": {"name": "Areas", "featureType": features},
            }
        },
    }
    tags = [{"tag": "districts"}, {"tag": f"resident {TYPO}"}]
    return sections[kind] | {"published": 1, "tags": tags, "additional": {"lines": ["One", "Two", "Three"]}}
