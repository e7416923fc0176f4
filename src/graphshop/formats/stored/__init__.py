"""The saved plan: versioned JSON that holds its shop. docs/formats.md describes it."""
