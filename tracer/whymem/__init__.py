"""A provenance debugger for AI agents' memory."""
