"""Gate the tool calls of any AutoGen program."""
