"""The one way in, for the client, the command line and HTTP."""
