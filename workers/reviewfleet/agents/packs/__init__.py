"""One team's run over a pack of sibling records, each of which gets its own result."""
