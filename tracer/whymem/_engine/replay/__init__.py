"""Running a search again from the stored vectors."""
