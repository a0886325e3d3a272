"""The proof of what each artifact was made from."""
