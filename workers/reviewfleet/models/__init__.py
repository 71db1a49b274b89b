"""Provider clients, and what wraps a call to one."""
