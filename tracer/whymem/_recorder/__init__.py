"""Recording what a store does not. This runs inside applications, so it imports only the standard library."""

from whymem._recorder.recorder import Ingestion, Recorder

__all__ = ["Ingestion", "Recorder"]
