"""Readers and writers of shops and plans."""
