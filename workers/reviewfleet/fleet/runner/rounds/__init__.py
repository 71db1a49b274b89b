"""Reviews through a provider's batch interface: jobs store their calls and park, and a worker sends rounds."""
