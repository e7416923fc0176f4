"""The file layouts of the job-shop literature."""
