"""What plug-ins have defined so far, such as "the rule shouting_title"."""

REGISTERED: list[str] = []
