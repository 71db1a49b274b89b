"""What a curator does with findings: the board, decisions, and writing fixes back."""
