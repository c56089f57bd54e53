"""Checking a whole store with the rules that a trace uses."""

from whymem._audit.model import AuditFinding, AuditResult, Breach, Check
from whymem._audit.run import Settings, run_audit

__all__ = ["AuditFinding", "AuditResult", "Breach", "Check", "Settings", "run_audit"]
