"""What the rules know of English: its words, how they are mistyped, and what is not English."""
