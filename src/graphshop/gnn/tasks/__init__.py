"""The learning objective: what is predicted, from what, how it is trained and how it is scored."""
