"""What runs when, within the time limit."""
