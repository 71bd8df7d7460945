"""Answers, diagnostics and networks as text, JSON, Markdown and pictures."""
