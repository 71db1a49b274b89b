"""A record's links: finding them, fetching them safely, and what an answer means."""
