"""Masking secrets and strangers in text that will be passed around."""

from whymem._redact.redactor import Redactor

__all__ = ["Redactor"]
