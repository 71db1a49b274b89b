"""A catalogue's score, by the method of data.europa.eu's Metadata Quality Assessment, and the pages that show it."""
