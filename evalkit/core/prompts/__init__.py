"""What a model is given to read: the skills, and a trial as a transcript."""
