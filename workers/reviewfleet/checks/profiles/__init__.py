"""Holding records to a standard. A profile is a data file: JSON Schemas for the forms of a record, or SHACL shapes."""
