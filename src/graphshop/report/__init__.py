"""Gantt charts, the HTML report and the lists for the floor."""
