"""Values, dates, labels and tables in any text. Answers and results are read alike."""
