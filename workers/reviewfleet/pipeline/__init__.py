"""The stages that a unit goes through."""
