"""The standard forms of licences, formats, languages and frequencies."""
