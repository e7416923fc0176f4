"""A user's CSV file or workbook as rows that know their file and line."""
