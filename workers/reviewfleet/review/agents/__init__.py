"""What an agent is asked, and how it takes a turn."""
