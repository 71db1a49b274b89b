"""What curators call the rules."""

# Most rules' names read well as they are, once their underscores are gone.
_NAMES = {
    "addresses_reviewer": "Text aimed at the reviewer",
    "broken_markdown_link": "Broken Markdown link",
    "field_disagreement": "Fields that disagree",
    "gap": "Missing information",
    "impossible_box": "Impossible map area",
    "link_without_scheme": "Link without https://",
    "malformed_date": "Badly written date",
    "malformed_url": "Badly written link",
    "misplaced_value": "Value in the wrong field",
    "missing_value": "Empty field",
    "mistyped_scheme": "Mistyped start of a link",
    "odd_shape": "Value unlike the others",
    "organisation_variant": "Another name for a publisher",
    "overdue": "Overdue update",
    "placeholder": "Placeholder text",
    "profile_advice": "Advice from the standard",
    "profile_violation": "Breach of the standard",
    "quantity_mismatch": "Quantities that disagree",
    "rare_variant": "Written differently elsewhere",
    "repeated_key": "Repeated field",
    "repeated_title": "Description repeats the title",
    "schema_violation": "Breach of your schema",
    "shared_value": "Value copied from another record",
    "stray_key": "Unexpected field",
    "wrong_columns": "Columns differ from the data",
    "wrong_content": "Link leads to something else",
    "wrong_format": "Format differs from the file",
    "wrong_size": "Size differs from the file",
    "wrong_type": "Wrong type of value",
}


def plain_name(rule: str) -> str:
    return _NAMES.get(rule) or (rule[:1].upper() + rule[1:]).replace("_", " ")
