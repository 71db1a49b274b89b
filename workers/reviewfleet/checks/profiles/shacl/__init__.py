"""SHACL Core, over statements that know their place in a record."""
