"""Concepts stand between records and rules: `notes`, `dct:description` and `abstract` are one concept."""

from reviewfleet.records.concepts.described import CONCEPTS, Described, Mapping
from reviewfleet.records.concepts.dialects import Dialect, dialect_of
from reviewfleet.records.concepts.values import Value

__all__ = ["CONCEPTS", "Described", "Dialect", "Mapping", "Value", "dialect_of"]
