"""Who speaks when. Each preset chooses a route through a team."""
