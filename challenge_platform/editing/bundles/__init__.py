"""A challenge as files: reading a bundle, importing it, and writing one."""
