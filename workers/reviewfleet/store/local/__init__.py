"""The Redis server that is started when there is no fleet."""
