"""What rules share: word lists, the model of typing errors, and telling prose and fields apart."""
